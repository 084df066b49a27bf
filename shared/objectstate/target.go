package objectstate

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// target is one desired object, converted once, with the options of its call.
type target struct {
	options
	ref      Ref
	desired  client.Object
	manifest *unstructured.Unstructured
	// request identifies what was asked for, to recognise the same call again.
	request digest
}

func (a *Applier) newTarget(desired client.Object, opts []Option) (*target, error) {
	manifest, err := Manifest(a.config.Client.Scheme(), desired)
	if err != nil {
		return nil, err
	}
	want := &target{options: newOptions(opts), ref: refOf(manifest), desired: desired, manifest: manifest}
	// A create-only value is often new in each render, and is no reason to write.
	want.request, err = digestOf(presenceOnly(manifest.Object, want.createOnly), want.previousManagers)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", want.ref, err)
	}
	return want, nil
}

// blankLike returns an empty object of the same Go type and kind, so that a read uses the caller's informer.
func blankLike(object client.Object) client.Object {
	blank := reflect.New(reflect.TypeOf(object).Elem()).Interface().(client.Object)
	blank.GetObjectKind().SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	return blank
}

func (t *target) asDesiredType(stored *unstructured.Unstructured) (client.Object, error) {
	if _, untyped := t.desired.(*unstructured.Unstructured); untyped {
		return stored, nil
	}
	typed := blankLike(t.desired)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, typed); err != nil {
		return nil, fmt.Errorf("decoding the stored object: %w", err)
	}
	return typed, nil
}
