package soak_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

var (
	// passing are resources that hold a history, not a state, or hold nothing.
	passing = sets.New("events", "pods", "certificatesigningrequests", "tokenreviews", "subjectaccessreviews")
	// incidental are the fields, at any depth, that tell when, how often or where an object was written.
	incidental = sets.New("uid", "resourceVersion", "creationTimestamp", "generation", "observedGeneration", "managedFields", "lastTransitionTime",
		"clusterIP", "clusterIPs", "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation")
	loopbackPort = regexp.MustCompile(`127\.0\.0\.1:\d+`)
)

// compare waits until the operators' objects are the same in both worlds, and returns their number.
func (s *soak) compare(ctx context.Context) (compared int, err error) {
	err = await(ctx, "the faulty world to equal the clean one", func(ctx context.Context) error {
		compared = 0
		var differences []error
		for i, faulty := range s.faulty.fronts {
			clean, load := s.clean.fronts[i], s.workloads[faulty.operator]
			// Going by what was written finds a leak of any kind.
			resources := faulty.written().Union(clean.written())
			got, gotErr := faulty.picture(ctx, resources, load)
			want, wantErr := clean.picture(ctx, resources, load)
			if err := errors.Join(gotErr, wantErr); err != nil {
				return err
			}
			if len(want) == 0 {
				return fmt.Errorf("%s has no object to compare", clean)
			}
			if diff := cmp.Diff(lines(want), lines(got)); diff != "" {
				differences = append(differences, fmt.Errorf("%s (-clean +faulty):\n%s", faulty, diff))
			}
			compared += len(want)
		}
		return errors.Join(differences...)
	})
	return compared, err
}

// line keeps cmp from comparing letter by letter.
type line struct{ Text string }

func lines(texts []string) (all []line) {
	for text := range strings.Lines(strings.Join(texts, "")) {
		all = append(all, line{text})
	}
	return all
}

func (f *front) written() sets.Set[schema.GroupVersionResource] {
	resources := sets.New[schema.GroupVersionResource]()
	for _, request := range f.Requests(faultproxy.Writes) {
		if resource, _, _ := strings.Cut(request.Resource, "/"); !passing.Has(resource) {
			resources.Insert(request.API.WithResource(resource))
		}
	}
	return resources
}

// picture returns, as YAML, each object of which the operator or its exporter has written a part.
func (f *front) picture(ctx context.Context, resources sets.Set[schema.GroupVersionResource], load workload) ([]string, error) {
	var texts []string
	for resource := range resources {
		kind, err := f.cluster.Client.RESTMapper().KindFor(resource)
		if err != nil {
			return nil, err
		}
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		if err := f.cluster.Client.List(ctx, &list); err != nil {
			return nil, err
		}
		for _, object := range list.Items {
			if !slices.ContainsFunc(object.GetManagedFields(), f.wrote) || !load.blur(&object) {
				continue
			}
			if kind.Group == "apps" {
				delete(object.Object, "status") // kube-controller-manager's
			}
			dropIncidental(object.Object)
			text, err := yaml.Marshal(object.Object)
			if err != nil {
				return nil, err
			}
			texts = append(texts, fmt.Sprintf("# %s %s/%s\n%s", kind.Kind, object.GetNamespace(), object.GetName(), loopbackPort.ReplaceAll(text, []byte("loopback"))))
		}
	}
	slices.Sort(texts)
	return texts, nil
}

func (f *front) wrote(entry metav1.ManagedFieldsEntry) bool {
	return strings.Contains(entry.Manager, f.operator) || strings.Contains(entry.Manager, "topology-exporter")
}

// dropIncidental also puts conditions in order, since theirs is that in which they first came up.
func dropIncidental(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if dropIncidental(field); incidental.Has(key) {
				delete(value, key)
			}
		}
		if conditions, ok := value["conditions"].([]any); ok {
			slices.SortFunc(conditions, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
	case []any:
		for _, item := range value {
			dropIncidental(item)
		}
	}
}
