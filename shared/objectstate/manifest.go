package objectstate

import (
	"encoding/base64"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

var secretKind = schema.GroupKind{Kind: "Secret"}

// serverMetadata are the fields of metadata that only the API server sets.
var serverMetadata = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp",
	"deletionTimestamp", "deletionGracePeriodSeconds", "managedFields", "selfLink",
}

// Manifest returns a copy of the object as Apply sends it: with its apiVersion and kind,
// and without status, nulls or the metadata that the server sets.
func Manifest(scheme *runtime.Scheme, object client.Object) (*unstructured.Unstructured, error) {
	kind, err := apiutil.GVKForObject(object, scheme)
	if err != nil {
		return nil, fmt.Errorf("finding the kind of %q: %w", object.GetName(), err)
	}
	// The converter returns an untyped object's own map, hence the copy.
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return nil, fmt.Errorf("converting %s %q: %w", kind.Kind, object.GetName(), err)
	}
	manifest := &unstructured.Unstructured{Object: content(fields)}
	manifest.SetGroupVersionKind(kind)
	dropNulls(manifest.Object)
	if err := FoldStringData(manifest); err != nil {
		return nil, fmt.Errorf("converting Secret %q: %w", object.GetName(), err)
	}
	return manifest, nil
}

// FoldStringData moves a Secret's stringData into data, as the server does, and leaves other kinds alone.
// A key that is applied through stringData has no manager in data, so it could never be removed.
func FoldStringData(object *unstructured.Unstructured) error {
	if object.GroupVersionKind().GroupKind() != secretKind {
		return nil
	}
	texts, _ := object.Object["stringData"].(map[string]any)
	for key, value := range texts {
		text, isText := value.(string)
		if !isText {
			return fmt.Errorf("stringData.%s is not a string", key)
		}
		if object.Object["data"] == nil {
			delete(object.Object, "data")
		}
		if err := unstructured.SetNestedField(object.Object, base64.StdEncoding.EncodeToString([]byte(text)), "data", key); err != nil {
			return fmt.Errorf("data is not a map, so it cannot take stringData.%s", key)
		}
	}
	delete(object.Object, "stringData")
	return nil
}

// content returns the object without status and server-set metadata. It shares all deeper values with it.
func content(object map[string]any) map[string]any {
	rest := maps.Clone(object)
	delete(rest, "status")
	if metadata, ok := rest["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		for _, field := range serverMetadata {
			delete(metadata, field)
		}
		rest["metadata"] = metadata
	}
	return rest
}

// dropNulls removes what Go types print for an unset field, which an apply would claim.
// Empty maps stay: "emptyDir: {}" and "podSelector: {}" mean something.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if child == nil {
				delete(value, key)
			}
			dropNulls(child)
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}
