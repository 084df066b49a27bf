package salvagecache

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/nodeworks-operators/nodeworks/shared/salvage"
)

// Live makes a reader of the API server take what the cache takes, for confirming what that has.
func Live(reader client.Reader, scheme *runtime.Scheme) client.Reader { return live{reader, scheme} }

type live struct {
	reader client.Reader
	scheme *runtime.Scheme
}

func (l live) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if !isTypedCustomResource(into) {
		return l.reader.Get(ctx, key, into, options...)
	}
	var untyped unstructured.Unstructured
	return l.through(&untyped, into, func() error { return l.reader.Get(ctx, key, &untyped, options...) })
}

func (l live) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	if !isTypedCustomResource(into) {
		return l.reader.List(ctx, into, options...)
	}
	var untyped unstructured.UnstructuredList
	return l.through(&untyped, into, func() error { return l.reader.List(ctx, &untyped, options...) })
}

func (l live) through(untyped, into runtime.Object, read func() error) error {
	kind, err := apiutil.GVKForObject(into, l.scheme)
	if err != nil {
		return err
	}
	untyped.GetObjectKind().SetGroupVersionKind(kind)
	if err := read(); err != nil {
		return err
	}
	data, err := json.Marshal(untyped)
	if err != nil {
		return err
	}
	return salvage.Decode(data, l.scheme, into)
}
