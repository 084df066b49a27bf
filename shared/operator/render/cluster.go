package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	kjson "sigs.k8s.io/json"

	"github.com/nodeworks-operators/nodeworks/shared/quantity"
)

// Cluster serves the objects of the input files as a client.Reader.
// It gives an object in whichever version is asked for, as a CRD without a conversion webhook does.
type Cluster struct {
	scheme  *runtime.Scheme
	objects map[schema.GroupKind]map[client.ObjectKey]stored
}

var _ client.Reader = (*Cluster)(nil)

type stored struct {
	object *unstructured.Unstructured
	source string
}

// Missing returns the NotFound error for an input that no file holds, such as "HostedScheduler".
func Missing(what string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    http.StatusNotFound,
		Reason:  metav1.StatusReasonNotFound,
		Message: fmt.Sprintf("the input has no %s: add it with -f", what),
	}}
}

func newCluster(scheme *runtime.Scheme) *Cluster {
	return &Cluster{scheme: scheme, objects: map[schema.GroupKind]map[client.ObjectKey]stored{}}
}

func (c *Cluster) put(entry stored) {
	kind := entry.object.GroupVersionKind().GroupKind()
	if c.objects[kind] == nil {
		c.objects[kind] = map[client.ObjectKey]stored{}
	}
	c.objects[kind][client.ObjectKeyFromObject(entry.object)] = entry
}

// Namespaces returns those that hold an object, in order.
func (c *Cluster) Namespaces() []string {
	names := sets.New[string]()
	for _, entries := range c.objects {
		for key := range entries {
			names.Insert(key.Namespace)
		}
	}
	return sets.List(names.Delete(""))
}

// Get implements client.Reader.
func (c *Cluster) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind, err := apiutil.GVKForObject(into, c.scheme)
	if err != nil {
		return err
	}
	entry, found := c.objects[kind.GroupKind()][key]
	if !found {
		return Missing(describe(kind.Kind, key))
	}
	return entry.decodeAs(kind, into)
}

// List implements client.Reader, in the order of namespace and name. It selects by no field but those two.
func (c *Cluster) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	kind, err := apiutil.GVKForObject(list, c.scheme)
	if err != nil {
		return err
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	options := (&client.ListOptions{LabelSelector: labels.Everything(), FieldSelector: fields.Everything()}).ApplyOptions(opts)
	for _, term := range options.FieldSelector.Requirements() {
		if !fieldsOf(client.ObjectKey{}).Has(term.Field) {
			return fmt.Errorf("objects from files cannot be selected by the field %s", term.Field)
		}
	}
	itemsPointer, err := meta.GetItemsPtr(list)
	if err != nil {
		return err
	}
	itemType := reflect.TypeOf(itemsPointer).Elem().Elem()

	entries := c.objects[kind.GroupKind()]
	var items []runtime.Object
	for _, key := range slices.SortedFunc(maps.Keys(entries), compareKeys) {
		if options.Namespace != "" && key.Namespace != options.Namespace ||
			!options.FieldSelector.Matches(fieldsOf(key)) ||
			!options.LabelSelector.Matches(labels.Set(entries[key].object.GetLabels())) {
			continue
		}
		item := reflect.New(itemType).Interface().(runtime.Object)
		if err := entries[key].decodeAs(kind, item); err != nil {
			return err
		}
		items = append(items, item)
	}
	return meta.SetList(list, items)
}

func compareKeys(a, b client.ObjectKey) int {
	return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
}

func fieldsOf(key client.ObjectKey) fields.Set {
	return fields.Set{"metadata.name": key.Name, "metadata.namespace": key.Namespace}
}

func describe(kind string, key client.ObjectKey) string {
	return strings.TrimSpace(kind + " " + path.Join(key.Namespace, key.Name))
}

func (s stored) decodeAs(kind schema.GroupVersionKind, into runtime.Object) error {
	reflect.ValueOf(into).Elem().SetZero()
	if err := decode(s.object.Object, into, false); err != nil {
		return fmt.Errorf("%s: %s: %w", s.source, describe(kind.Kind, client.ObjectKeyFromObject(s.object)), err)
	}
	into.GetObjectKind().SetGroupVersionKind(kind)
	return nil
}

// decode goes through JSON because that decoder's errors name the field, and the untyped converter's do not.
func decode(object map[string]any, into runtime.Object, strict bool) error {
	text, err := json.Marshal(object)
	if err != nil {
		return err
	}
	if quantity.HasHugeExponent(text) {
		if err := kjson.UnmarshalCaseSensitivePreserveInts(quantity.Defuse(text), into.DeepCopyObject()); err != nil {
			return errors.Join(quantity.ErrHugeExponent, err)
		}
	}
	unknownFields, err := kjson.UnmarshalStrict(text, into, kjson.DisallowUnknownFields)
	if err != nil || !strict {
		return err
	}
	return errors.Join(unknownFields...)
}
