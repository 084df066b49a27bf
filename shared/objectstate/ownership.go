package objectstate

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// ForeignError says that an object was left alone because it belongs to someone else.
type ForeignError struct {
	Ref Ref
	// Controller is nil if the object has none.
	Controller *metav1.OwnerReference
}

func (e *ForeignError) Error() string {
	if e.Controller == nil {
		return fmt.Sprintf("the name is taken by a %s that this operator did not create; rename or delete it", e.Ref.Kind)
	}
	return fmt.Sprintf("the name is taken by a %s that %s %s controls", e.Ref.Kind, e.Controller.Kind, e.Controller.Name)
}

// IsForeign reports whether err is or wraps a *ForeignError.
func IsForeign(err error) bool {
	_, is := errors.AsType[*ForeignError](err)
	return is
}

// checkOurs returns a *ForeignError unless we may write to live on behalf of owner, which may be nil.
func (a *Applier) checkOurs(live *unstructured.Unstructured, owner *metav1.OwnerReference, opts options) error {
	written := slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return a.isOurs(entry) || opts.isPrevious(entry)
	})
	controller := metav1.GetControllerOfNoCopy(live)
	var ours bool
	switch {
	case controller == nil:
		ours = written || opts.claimUnowned
	case owner != nil && controller.UID == owner.UID:
		ours = true
	case owner != nil && kindOf(controller) == kindOf(owner) && controller.Name == owner.Name:
		// The owner was deleted and made again, or restored from a backup.
		ours = written
	default:
		ours = written && slices.Contains(opts.takeFrom, kindOf(controller))
	}
	if ours {
		return nil
	}
	return &ForeignError{Ref: refOf(live), Controller: controller}
}

func kindOf(owner *metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

func (a *Applier) isOurs(entry metav1.ManagedFieldsEntry) bool {
	return isAppliedBy(entry, a.config.FieldManager)
}

func isAppliedBy(entry metav1.ManagedFieldsEntry, manager string) bool {
	return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

func (a *Applier) isAnothers(entry metav1.ManagedFieldsEntry) bool {
	return !a.isOurs(entry)
}

// fieldsOf returns every field that the chosen managers own.
func fieldsOf(object metav1.Object, chosen func(metav1.ManagedFieldsEntry) bool) (*fieldpath.Set, error) {
	all := fieldpath.NewSet()
	for _, entry := range object.GetManagedFields() {
		if !chosen(entry) || entry.FieldsV1 == nil {
			continue
		}
		owned := fieldpath.NewSet()
		if err := owned.FromJSON(entry.FieldsV1.GetRawReader()); err != nil {
			return nil, fmt.Errorf("reading the fields of manager %s: %w", entry.Manager, err)
		}
		all = all.Union(owned)
	}
	return all, nil
}
