package objectstate

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// target is one desired object with the options of its call.
type target struct {
	options
	ref     Ref
	desired client.Object
	// verbatim identifies the call without the cost of converting the object.
	verbatim digest

	// The rest is set by convert.
	manifest *unstructured.Unstructured
	// request identifies what was asked for, whatever else the object holds.
	request digest
}

func (a *Applier) newTarget(desired client.Object, opts []Option) (want *target, err error) {
	want = &target{options: a.newOptions(opts), desired: desired}
	if want.ref, err = a.refFor(desired); err != nil {
		return nil, err
	}
	if want.verbatim, err = digestOf(desired, want.ref.Version, want.createOnly, want.previousManagers); err != nil {
		return nil, fmt.Errorf("encoding %s: %w", want.ref, err)
	}
	return want, nil
}

func (t *target) convert(scheme *runtime.Scheme) (err error) {
	if t.manifest, err = Manifest(scheme, t.desired); err != nil {
		return err
	}
	// A create-only value is often new in each render, and is no reason to write.
	if t.request, err = digestOf(presenceOnly(t.manifest.Object, t.createOnly), t.previousManagers); err != nil {
		return fmt.Errorf("encoding %s: %w", t.ref, err)
	}
	return nil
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
