// Package byname caches the objects that have one of a few fixed names, in any number of namespaces.
//
// A field selector takes a single name, so there is one informer for each. The server then sends
// nothing else, and RBAC can limit list and watch to those names with resourceNames.
package byname

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Config says which objects to cache.
type Config struct {
	Names []string
	// Namespace limits the cache to one namespace. Empty means all.
	Namespace string
	// Transform trims an object further before it is stored. managedFields and
	// kubectl's last-applied annotation are always dropped.
	Transform toolscache.TransformFunc
}

// Cache holds the objects of one kind that have one of the names.
type Cache struct {
	example client.Object
	kind    schema.GroupVersionKind
	scheme  *runtime.Scheme
	byName  map[string]cache.Cache
}

// New returns a cache of the example's kind that runs with the manager.
// Like the manager's own, it starts to watch when it is first used.
func New(mgr manager.Manager, example client.Object, config Config) (*Cache, error) {
	kind, err := apiutil.GVKForObject(example, mgr.GetScheme())
	if err != nil {
		return nil, fmt.Errorf("finding the kind to cache by name: %w", err)
	}
	c := &Cache{example: example, kind: kind, scheme: mgr.GetScheme(), byName: map[string]cache.Cache{}}
	for _, name := range config.Names {
		if c.byName[name] != nil {
			continue
		}
		options := cache.Options{
			HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
			DefaultFieldSelector: fields.OneTermEqualSelector("metadata.name", name),
			DefaultTransform:     config.trim,
		}
		if config.Namespace != "" {
			options.DefaultNamespaces = map[string]cache.Config{config.Namespace: {}}
		}
		if c.byName[name], err = cache.New(mgr.GetConfig(), options); err == nil {
			err = mgr.Add(managed{c.byName[name]})
		}
		if err != nil {
			return nil, fmt.Errorf("caching each %s named %s: %w", kind.Kind, name, err)
		}
	}
	return c, nil
}

func (c Config) trim(item any) (any, error) {
	if object, ok := item.(client.Object); ok {
		object.SetManagedFields(nil)
		if annotations := object.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
			delete(annotations, corev1.LastAppliedConfigAnnotation)
			object.SetAnnotations(annotations)
		}
	}
	if c.Transform == nil {
		return item, nil
	}
	return c.Transform(item)
}

// managed makes the manager start a cache with its own, before any controller.
type managed struct{ cache.Cache }

func (m managed) GetCache() cache.Cache { return m.Cache }

// Over returns a reader that gets objects of this kind and these names from the cache.
// All other reads, and every list, go to next.
func (c *Cache) Over(next client.Reader) client.Reader {
	return reader{Reader: next, cache: c}
}

type reader struct {
	client.Reader
	cache *Cache
}

func (r reader) Get(ctx context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
	if named := r.cache.byName[key.Name]; named != nil {
		if kind, err := apiutil.GVKForObject(into, r.cache.scheme); err == nil && kind == r.cache.kind {
			return named.Get(ctx, key, into, opts...)
		}
	}
	return r.Reader.Get(ctx, key, into, opts...)
}

// Source returns the events of all the cached objects, for a controller's WatchesRawSource.
func (c *Cache) Source(events handler.EventHandler, predicates ...predicate.Predicate) source.SyncingSource {
	var all sources
	for _, named := range c.byName {
		all = append(all, source.Kind(named, c.example, events, predicates...))
	}
	return all
}

type sources []source.SyncingSource

func (s sources) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	var errs []error
	for _, one := range s {
		errs = append(errs, one.Start(ctx, queue))
	}
	return errors.Join(errs...)
}

func (s sources) WaitForSync(ctx context.Context) error {
	for _, one := range s {
		if err := one.WaitForSync(ctx); err != nil {
			return err
		}
	}
	return nil
}

// String keeps the controller from logging the caches' contents.
func (s sources) String() string {
	return fmt.Sprintf("%d informers by name", len(s))
}

// Named returns a reader of the objects with one of the cache's names, which can list them across namespaces.
func (c *Cache) Named(name string) client.Reader {
	return c.byName[name]
}
