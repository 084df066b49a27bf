package apiclient

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// Watched is a cache of the objects that one field selects, each trimmed to a V.
type Watched[V any] struct {
	store      cache.Store
	controller cache.Controller
}

// entry gives a trimmed value the name that the store files it under.
type entry[V any] struct {
	metav1.ObjectMeta
	value V
}

// Watch follows the objects whose field has the given value until ctx ends. changed is called after
// the cache has changed, with the object's new resourceVersion, or "" for a deletion.
func Watch[T any, P Object[T], V any](ctx context.Context, r Resource[T, P], field, value string, trim func(P) V, changed func(resourceVersion string)) *Watched[V] {
	stored := func(object any) { changed(object.(*entry[V]).ResourceVersion) }
	w := &Watched[V]{}
	w.store, w.controller = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(r.client, r.resource, metav1.NamespaceAll, fields.OneTermEqualSelector(field, value)),
		ObjectType:    P(new(T)),
		Transform: func(object any) (any, error) {
			full, untrimmed := object.(P)
			if !untrimmed {
				return object, nil
			}
			meta := metav1.ObjectMeta{Namespace: full.GetNamespace(), Name: full.GetName(), ResourceVersion: full.GetResourceVersion()}
			return &entry[V]{ObjectMeta: meta, value: trim(full)}, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    stored,
			UpdateFunc: func(_, object any) { stored(object) },
			DeleteFunc: func(any) { changed("") },
		},
	})
	go w.controller.RunWithContext(ctx)
	return w
}

// Synced is closed once the first list is in the cache.
func (w *Watched[V]) Synced() <-chan struct{} { return w.controller.HasSyncedChecker().Done() }

// Get returns the object of a kind that has no namespace.
func (w *Watched[V]) Get(name string) (value V, found bool) {
	if object, found, _ := w.store.GetByKey(name); found { // This store never fails.
		return object.(*entry[V]).value, true
	}
	return value, false
}

// All returns a snapshot of the cache.
func (w *Watched[V]) All() map[types.NamespacedName]V {
	objects := w.store.List()
	values := make(map[types.NamespacedName]V, len(objects))
	for _, object := range objects {
		e := object.(*entry[V])
		values[types.NamespacedName{Namespace: e.Namespace, Name: e.Name}] = e.value
	}
	return values
}
