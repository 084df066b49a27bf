// Package salvage decodes custom resources that their CRD admits and their Go type does not: a time with a
// lower-case z, an amount of 1e1.5, a duration of a million years. One such object would fail every list
// and watch of its kind. Leaving it out would make it look deleted, so only the values at fault are left out.
package salvage

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	jsonserializer "k8s.io/apimachinery/pkg/runtime/serializer/json"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/shared/quantity"
)

// Annotation names the first field that was left out of a decoded object. It is not on the stored one.
const Annotation = "nodeworks.io/unreadable-field"

// Config returns the settings of a REST client for one API of custom resources.
func Config(cluster *rest.Config, scheme *runtime.Scheme, api schema.GroupVersion) *rest.Config {
	config := rest.CopyConfig(cluster)
	config.APIPath = "/apis"
	config.ContentConfig = rest.ContentConfig{
		ContentType:          runtime.ContentTypeJSON,
		GroupVersion:         &api,
		NegotiatedSerializer: negotiated{serializer.NewCodecFactory(scheme).WithoutConversion()},
	}
	return config
}

// Decode reads JSON into an object or a list of a kind that scheme has.
func Decode(data []byte, scheme *runtime.Scheme, into runtime.Object) error {
	strict := jsonserializer.NewSerializerWithOptions(jsonserializer.DefaultMetaFactory, scheme, scheme, jsonserializer.SerializerOptions{})
	_, _, err := decoder{strict: strict}.Decode(data, nil, into)
	return err
}

type negotiated struct{ runtime.NegotiatedSerializer }

func (n negotiated) DecoderToVersion(format runtime.Decoder, version runtime.GroupVersioner) runtime.Decoder {
	return decoder{strict: n.NegotiatedSerializer.DecoderToVersion(format, version)}
}

type decoder struct{ strict runtime.Decoder }

func (d decoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	if !quantity.HasHugeExponent(data) {
		if object, kind, err := d.strict.Decode(data, defaults, into); err == nil {
			return object, kind, nil
		}
	}
	data, err := d.mend(data)
	if err != nil {
		return nil, nil, err
	}
	if into != nil {
		reflect.ValueOf(into).Elem().SetZero() // The first try has filled in a part.
	}
	return d.strict.Decode(data, defaults, into)
}

// mend returns an object or a list without the values that cannot be decoded.
func (d decoder) mend(data []byte) ([]byte, error) {
	var document unstructured.Unstructured
	if err := kjson.Unmarshal(data, &document.Object); err != nil {
		return nil, err
	}
	objects := []any{document.Object}
	if items, isList := document.Object["items"].([]any); isList && strings.HasSuffix(document.GetKind(), "List") {
		objects = items
	}
	for _, object := range objects {
		fields, _ := object.(map[string]any)
		if err := d.mendObject(&unstructured.Unstructured{Object: fields}); err != nil {
			return nil, err
		}
	}
	return json.Marshal(document.Object)
}

func (d decoder) mendObject(object *unstructured.Unstructured) error {
	apiVersion, kind := object.GetAPIVersion(), object.GetKind()
	// try decodes an object of this kind that has only some of its fields.
	try := func(fields any) error {
		alone := map[string]any{"apiVersion": apiVersion, "kind": kind}
		maps.Copy(alone, fields.(map[string]any))
		data, err := json.Marshal(alone)
		if err == nil {
			_, _, err = d.strict.Decode(quantity.Defuse(data), nil, nil)
		}
		return err
	}
	if err := try(map[string]any{}); err != nil {
		return err
	}
	var dropped []string
	prune(object.Object, "", try, &dropped)
	if len(dropped) == 0 {
		return nil
	}
	field := strings.TrimPrefix(dropped[0], ".")
	klog.Background().Info("Reading an object without the values that its type cannot hold",
		"kind", kind, "object", klog.KObj(object), "first", field, "values", len(dropped))
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[Annotation] = field
	object.SetAnnotations(annotations)
	return nil
}

// prune returns as much of a value as can be decoded in its place, and false if that is nothing. It edits maps in place.
func prune(value any, path string, try func(any) error, dropped *[]string) (any, bool) {
	if try(value) == nil {
		return value, true
	}
	switch value := value.(type) {
	case map[string]any:
		if try(map[string]any{}) != nil {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			var kept bool
			if value[key], kept = prune(value[key], path+"."+key, func(child any) error { return try(map[string]any{key: child}) }, dropped); !kept {
				delete(value, key)
			}
		}
		return value, true
	case []any:
		if try([]any{}) != nil {
			break
		}
		items := []any{}
		for i, item := range value {
			if item, kept := prune(item, fmt.Sprintf("%s[%d]", path, i), func(child any) error { return try([]any{child}) }, dropped); kept {
				items = append(items, item)
			}
		}
		return items, true
	}
	*dropped = append(*dropped, path)
	return nil, false
}
