package scheduler

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// OwnerRef is the owner of the objects rendered. The zero value is no owner.
type OwnerRef struct {
	Reference *metav1.OwnerReference
}

// ApplyTo adds the reference to an object. It replaces one to the same owner, and a controller
// replaces the previous controller, since an object may have only one.
func (o OwnerRef) ApplyTo(object metav1.Object) {
	if o.Reference == nil {
		return
	}
	others := slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()), func(existing metav1.OwnerReference) bool {
		return existing.Kind == o.Reference.Kind && existing.Name == o.Reference.Name ||
			ptr.Deref(existing.Controller, false) && ptr.Deref(o.Reference.Controller, false)
	})
	object.SetOwnerReferences(append(others, *o.Reference))
}
