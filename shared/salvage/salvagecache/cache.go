// Package salvagecache makes controller-runtime's caches read custom resources as package salvage does.
// It is apart from that because the exporter links no controller-runtime.
package salvagecache

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/nodeworks-operators/nodeworks/shared/salvage"
)

// New takes the place of cache.New. The options must have their HTTPClient, Scheme and Mapper, as a manager's do.
//
// The cache has no hook for decoding, so each custom resource gets a list and watch of our own. An informer is
// not told which namespace it is for: a kind that is limited to several keeps the cache's.
func New(config *rest.Config, options cache.Options) (cache.Cache, error) {
	options.NewInformer = func(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		if scope, single := scopeOf(options, example); single && isTypedCustomResource(example) {
			// The cache has just made its own client from the same settings, so this one does not fail.
			if own, err := scope.listWatch(config, options, example); err == nil {
				source = own
			}
		}
		return toolscache.NewSharedIndexInformer(source, example, resync, indexers)
	}
	return cache.New(config, options)
}

// isTypedCustomResource is false for untyped objects, and for Kubernetes' own kinds, which the API server has decoded with the same types.
// It cannot ask client-go's scheme, to which Karpenter's packages add their kinds.
func isTypedCustomResource(example runtime.Object) bool {
	return !strings.HasPrefix(reflect.TypeOf(example).Elem().PkgPath(), "k8s.io/")
}

// scope is the part of a kind that is cached.
type scope struct {
	namespace string
	cache.Config
}

// scopeOf follows the order of precedence that cache.Options documents.
func scopeOf(options cache.Options, example runtime.Object) (s scope, single bool) {
	var own cache.ByObject
	for object, settings := range options.ByObject {
		if reflect.TypeOf(object) == reflect.TypeOf(example) {
			own = settings
		}
	}
	namespaces := own.Namespaces
	if namespaces == nil {
		namespaces = options.DefaultNamespaces
	}
	if len(namespaces) > 0 {
		s.namespace = slices.Collect(maps.Keys(namespaces))[0]
	}
	first, fallback := own.Namespaces[s.namespace], options.DefaultNamespaces[s.namespace]
	s.LabelSelector = cmp.Or(first.LabelSelector, own.Label, fallback.LabelSelector, options.DefaultLabelSelector)
	s.FieldSelector = cmp.Or(first.FieldSelector, own.Field, fallback.FieldSelector, options.DefaultFieldSelector)
	return s, len(namespaces) <= 1
}

func (s scope) listWatch(config *rest.Config, options cache.Options, example runtime.Object) (toolscache.ListerWatcher, error) {
	kind, err := apiutil.GVKForObject(example, options.Scheme)
	if err != nil {
		return nil, err
	}
	mapping, err := options.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		s.namespace = metav1.NamespaceAll
	}
	client, err := rest.RESTClientForConfigAndClient(salvage.Config(config, options.Scheme, kind.GroupVersion()), options.HTTPClient)
	if err != nil {
		return nil, err
	}
	return toolscache.NewFilteredListWatchFromClient(client, mapping.Resource.Resource, s.namespace, func(list *metav1.ListOptions) {
		if s.LabelSelector != nil {
			list.LabelSelector = s.LabelSelector.String()
		}
		if s.FieldSelector != nil {
			list.FieldSelector = s.FieldSelector.String()
		}
	}), nil
}
