package objectstate

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Adopted reports whether fieldManager has applied an object with Adopt(previousManagers...), and none of those has written it since.
func Adopted(object metav1.Object, fieldManager string, previousManagers ...string) bool {
	entries, opts := object.GetManagedFields(), options{previousManagers: previousManagers}
	applied := func(entry metav1.ManagedFieldsEntry) bool { return isAppliedBy(entry, fieldManager) }
	inherited := func(entry metav1.ManagedFieldsEntry) bool { return opts.isPrevious(entry) && !applied(entry) }
	return slices.ContainsFunc(entries, applied) && !slices.ContainsFunc(entries, inherited)
}

func (o options) isPrevious(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource == "" && slices.Contains(o.previousManagers, entry.Manager)
}

// isInherited is isPrevious without our own entry, for a previous manager that had our name.
func (a *Applier) isInherited(entry metav1.ManagedFieldsEntry, opts options) bool {
	return opts.isPrevious(entry) && !a.isOurs(entry)
}

func (a *Applier) hasInheritance(live *unstructured.Unstructured, opts options) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return a.isInherited(entry, opts)
	})
}

// adopt makes the previous managers' fields ours and then applies, which removes those that we do not render.
func (a *Applier) adopt(ctx context.Context, want *target, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	// csaupgrade takes one Update entry for each name, but a manager may also have applied.
	entries, names := live.GetManagedFields(), sets.New[string]()
	for i, entry := range entries {
		if a.isInherited(entry, want.options) {
			entries[i].Manager = fmt.Sprintf("%s/%d", entry.Manager, i)
			entries[i].Operation = metav1.ManagedFieldsOperationUpdate
			names.Insert(entries[i].Manager)
		}
	}
	adopted := live.DeepCopy()
	adopted.SetManagedFields(entries)
	if err := csaupgrade.UpgradeManagedFields(adopted, names, a.config.FieldManager); err != nil {
		return nil, fmt.Errorf("adopting the fields of %v: %w", want.previousManagers, err)
	}
	if want.diffOnly {
		return a.previewAdoption(ctx, want, live, adopted)
	}
	if err := a.config.Client.Patch(ctx, adopted, LockedPatch(live), client.FieldOwner(a.config.FieldManager)); err != nil {
		return nil, fmt.Errorf("adopting the fields of %v: %w", want.previousManagers, err)
	}
	return a.update(ctx, want, adopted)
}

// previewAdoption works out what adopt would leave. One dry run cannot build on another, so the
// inherited fields that the apply would remove are taken out here, and the server fills in its defaults again.
func (a *Applier) previewAdoption(ctx context.Context, want *target, live, adopted *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	inherited, err := fieldsOf(adopted, a.isOurs)
	if err != nil {
		return nil, err
	}
	after, err := a.update(ctx, want, adopted)
	if err != nil {
		return nil, err
	}
	kept, err := fieldsOf(after, func(entry metav1.ManagedFieldsEntry) bool { return !a.isInherited(entry, want.options) })
	if err != nil {
		return nil, err
	}
	without(after.Object, inherited, kept)
	after.SetManagedFields(live.GetManagedFields())
	return after, a.config.Client.Patch(ctx, after, LockedPatch(live), client.DryRunAll)
}

// LockedPatch sends the difference from live, unless someone else has changed the object since that was read.
func LockedPatch(live client.Object) client.Patch {
	return client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{})
}

// without removes from node the fields of dropped that neither are in kept nor lead to one that is.
// It edits maps in place and returns the node, since a list may get shorter.
func without(node any, dropped, kept *fieldpath.Set) any {
	goes := func(element fieldpath.PathElement) bool {
		return dropped.Members.Has(element) && !kept.Members.Has(element) && kept.WithPrefix(element).Empty()
	}
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			if element := (fieldpath.PathElement{FieldName: &key}); goes(element) {
				delete(node, key)
			} else if below, found := dropped.Children.Get(element); found {
				node[key] = without(child, below, kept.WithPrefix(element))
			}
		}
	case []any:
		for element := range dropped.Members.All() {
			if goes(element) {
				node = slices.DeleteFunc(node, func(item any) bool { return identifies(element, item) })
			}
		}
		for element := range dropped.Children.All() {
			if i := slices.IndexFunc(node, func(item any) bool { return identifies(element, item) }); i >= 0 {
				node[i] = without(node[i], dropped.WithPrefix(element), kept.WithPrefix(element))
			}
		}
		return node
	}
	return node
}

// identifies reports whether the element stands for this item of a list, by its value or its keys.
func identifies(element fieldpath.PathElement, item any) bool {
	if element.Value != nil {
		return value.Equals(*element.Value, value.NewValueInterface(item))
	}
	fields, _ := item.(map[string]any)
	return element.Key != nil && !slices.ContainsFunc(*element.Key, func(key value.Field) bool {
		return !value.Equals(key.Value, value.NewValueInterface(fields[key.Name]))
	})
}
