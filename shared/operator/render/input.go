package render

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/nodeworks-operators/nodeworks/shared/cli/documents"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// Input says how files become a cluster.
type Input struct {
	// Scheme holds the kinds that the operator reads and writes.
	Scheme *runtime.Scheme
	// OwnGroups are the API groups in which an unknown field, or a misspelt kind, is an error.
	// Other projects' APIs run ahead of our Go types, so their unknown fields are ignored.
	OwnGroups []string
	// Check, if set, finds further mistakes in an object.
	Check func(*unstructured.Unstructured) error
	// Namespaced holds an empty object of each kind that is put in Namespace if its file names none.
	Namespaced []client.Object
	// Namespace is "default" if empty. The command sets it from --namespace.
	Namespace string
	// GeneratesNames admits an object with only a generateName, as kubectl create does, and numbers it.
	GeneratesNames bool
}

// Load reads files, folders, and stdin for the path "-". As with kubectl apply, the last of two objects of one name counts.
func (in Input) Load(stdin io.Reader, paths ...string) (*Cluster, error) {
	load := loader{Input: in, namespaced: sets.New[schema.GroupKind](), generated: map[string]int{}, cluster: newCluster(in.Scheme)}
	for _, example := range in.Namespaced {
		kind, err := apiutil.GVKForObject(example, in.Scheme)
		if err != nil {
			return nil, fmt.Errorf("finding a namespaced kind: %w", err)
		}
		load.namespaced.Insert(kind.GroupKind())
	}
	read, err := documents.Read(stdin, paths...)
	if err != nil {
		return nil, err
	}
	for _, document := range read {
		var value any
		if err := json.Unmarshal(document.JSON, &value); err != nil {
			return nil, fmt.Errorf("%s: %w", document.Source, err)
		}
		if err := load.add(document.Source, value, schema.GroupVersionKind{}); err != nil {
			return nil, err
		}
	}
	return load.cluster, nil
}

type loader struct {
	Input
	namespaced sets.Set[schema.GroupKind]
	generated  map[string]int
	cluster    *Cluster
}

// add stores an object or the items of a list. The items of a typed list, such as a NodeList, may omit their kind.
func (l loader) add(source string, value any, impliedKind schema.GroupVersionKind) error {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return fmt.Errorf("%s: not a Kubernetes object: expected a map with apiVersion and kind", source)
	}
	object := &unstructured.Unstructured{Object: fields}
	if object.GetKind() == "" && object.GetAPIVersion() == "" {
		object.SetGroupVersionKind(impliedKind)
	}
	kind := object.GroupVersionKind()
	if kind.Kind == "" || kind.Version == "" {
		return fmt.Errorf("%s: not a Kubernetes object: it needs a valid apiVersion and kind", source)
	}
	if itemKind, isList := strings.CutSuffix(kind.Kind, "List"); isList && (object.IsList() || object.GetName() == "") {
		items, isSlice := fields["items"].([]any)
		if !isSlice && fields["items"] != nil {
			return fmt.Errorf("%s: the items of a %s must be a list", source, kind.Kind)
		}
		for i, item := range items {
			if err := l.add(fmt.Sprintf("%s, item %d", source, i+1), item, kind.GroupVersion().WithKind(itemKind)); err != nil {
				return err
			}
		}
		return nil
	}
	if err := l.admit(object); err != nil {
		return fmt.Errorf("%s: %s: %w", source, describe(kind.Kind, client.ObjectKeyFromObject(object)), err)
	}
	l.cluster.put(stored{object: object, source: source})
	return nil
}

// admit checks and completes an object, as far as that can be done without the server.
func (l loader) admit(object *unstructured.Unstructured) error {
	kind := object.GroupVersionKind()
	if slices.Contains(l.OwnGroups, kind.Group) {
		if err := l.checkFields(object); err != nil {
			return err
		}
	} else if err := l.checkGroup(kind); err != nil {
		return err
	}
	if l.Check != nil {
		if err := l.Check(object); err != nil {
			return err
		}
	}
	// The getters of an untyped object hide a wrong type, such as a label that YAML read as a number.
	metadata := map[string]any{"metadata": object.Object["metadata"]}
	if err := decode(metadata, &metav1.PartialObjectMetadata{}, false); err != nil {
		return err
	}
	if prefix := object.GetGenerateName(); l.GeneratesNames && prefix != "" && object.GetName() == "" {
		l.generated[prefix]++
		object.SetName(fmt.Sprintf("%s(%d)", prefix, l.generated[prefix]))
	}
	// Files such as kustomization.yaml have a kind and no name, and are of no interest.
	if object.GetName() == "" && len(l.Scheme.VersionsForGroupKind(kind.GroupKind())) > 0 {
		return errors.New("metadata.name is missing")
	}
	if object.GetNamespace() == "" && l.namespaced.Has(kind.GroupKind()) {
		object.SetNamespace(cmp.Or(l.Namespace, metav1.NamespaceDefault))
	}
	return objectstate.FoldStringData(object)
}

// checkGroup keeps one of the operator's kinds under a mistyped apiVersion from passing for another project's.
func (l loader) checkGroup(kind schema.GroupVersionKind) error {
	if l.Scheme.Recognizes(kind) {
		return nil
	}
	for known := range l.Scheme.AllKnownTypes() {
		if known.Kind == kind.Kind && slices.Contains(l.OwnGroups, known.Group) {
			return fmt.Errorf("%s has no such kind; its apiVersion is %s", kind.GroupVersion(), known.GroupVersion())
		}
	}
	return nil
}

func (l loader) checkFields(object *unstructured.Unstructured) error {
	typed, err := l.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return fmt.Errorf("%s has no such kind", object.GetAPIVersion())
	}
	if name := object.GetName(); name != "" {
		if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
			return fmt.Errorf("metadata.name: %s", problems[0])
		}
	}
	// A dump's status was not typed by the user, and may come from another release.
	fields := maps.Clone(object.Object)
	delete(fields, "status")
	return decode(fields, typed, true)
}
