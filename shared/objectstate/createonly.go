package objectstate

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// keepCreateOnly edits body so that applying it leaves the create-only fields as live has them.
func (a *Applier) keepCreateOnly(body, live *unstructured.Unstructured, paths []Path) error {
	if len(paths) == 0 {
		return nil
	}
	ours, err := fieldsOf(live, a.isOurs)
	if err != nil {
		return err
	}
	others, err := fieldsOf(live, a.isAnothers)
	if err != nil {
		return err
	}
	for _, path := range paths {
		value, exists := path.in(live.Object)
		if _, rendered := path.in(body.Object); !exists || !rendered {
			continue
		}
		// Leaving out a field that we own removes it. Sending one that its rotator owns would claim it back.
		if path.isIn(others) && !path.isIn(ours) {
			unstructured.RemoveNestedField(body.Object, path...)
		} else if err := unstructured.SetNestedField(body.Object, value, path...); err != nil {
			return fmt.Errorf("keeping %s: %w", strings.Join(path, "."), err)
		}
	}
	return nil
}

// presenceOnly returns the object with the values at the paths hidden, but not whether they exist.
func presenceOnly(object map[string]any, paths []Path) map[string]any {
	if len(paths) == 0 {
		return object
	}
	object = runtime.DeepCopyJSON(object)
	for _, path := range paths {
		if _, exists := path.in(object); exists {
			_ = unstructured.SetNestedField(object, true, path...) // The path was just walked.
		}
	}
	return object
}

func (p Path) in(object map[string]any) (value any, exists bool) {
	value, exists, _ = unstructured.NestedFieldNoCopy(object, p...)
	return value, exists && len(p) > 0
}

// isIn reports whether the set holds the field or any below it.
func (p Path) isIn(set *fieldpath.Set) bool {
	for i := range p {
		element := fieldpath.PathElement{FieldName: &p[i]}
		if i == len(p)-1 && set.Members.Has(element) {
			return true
		}
		set = set.WithPrefix(element)
	}
	return !set.Empty()
}
