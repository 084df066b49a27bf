package optional

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Over returns a reader that reads this kind from its cache, in the Go type given to New, and all
// others from next. While the kind is absent, reading it gives an error for which meta.IsNoMatchError holds.
func (k *Kind) Over(next client.Reader) client.Reader {
	return reader{optional: k, next: next}
}

type reader struct {
	optional *Kind
	next     client.Reader
}

func (r reader) Get(ctx context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
	from, err := r.choose(ctx, into, "")
	if err != nil {
		return err
	}
	return from.Get(ctx, key, into, opts...)
}

func (r reader) List(ctx context.Context, into client.ObjectList, opts ...client.ListOption) error {
	from, err := r.choose(ctx, into, "List")
	if err != nil {
		return err
	}
	return from.List(ctx, into, opts...)
}

func (r reader) choose(ctx context.Context, into runtime.Object, kindSuffix string) (client.Reader, error) {
	ours := r.optional.kind
	kind, err := apiutil.GVKForObject(into, r.optional.mgr.GetScheme())
	if err != nil {
		return nil, err
	}
	if kind != ours.GroupVersion().WithKind(ours.Kind+kindSuffix) {
		return r.next, nil
	}
	now, err := r.optional.current(ctx)
	if err != nil {
		return nil, err
	}
	if now.objects == nil {
		return nil, &meta.NoKindMatchError{GroupKind: ours.GroupKind(), SearchedVersions: []string{ours.Version}}
	}
	return now.objects, nil
}
