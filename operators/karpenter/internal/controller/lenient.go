package controller

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// lenientWatch follows one object of a kind that may not be served, or that we may not be allowed to read.
// Nothing waits for it. Package optional would need to watch CRDs, which HyperShift's Role does not allow.
type lenientWatch struct {
	informer toolscache.SharedIndexInformer
	key      client.ObjectKey
	onChange func()
}

// watchLeniently calls onChange when the object changes, and when its kind has first been listed.
func (s *session) watchLeniently(resource schema.GroupVersionResource, key client.ObjectKey, onChange func()) (*lenientWatch, error) {
	clients, err := dynamic.NewForConfigAndClient(s.management.GetConfig(), s.management.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	objects := clients.Resource(resource).Namespace(key.Namespace)
	w := &lenientWatch{key: key, onChange: onChange, informer: toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = operator.Named(key.Name).String()
			return objects.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = operator.Named(key.Name).String()
			return objects.Watch(ctx, options)
		},
	}, &unstructured.Unstructured{}, 0, nil)}
	if err := w.informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *toolscache.Reflector, err error) {
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			log.FromContext(ctx).V(2).Info("Doing without a kind for now", "resource", resource.String(), "cause", err.Error())
			return
		}
		toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
	}); err != nil {
		return nil, err
	}
	if _, err := w.informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(any) { onChange() }, UpdateFunc: func(_, _ any) { onChange() }, DeleteFunc: func(any) { onChange() },
	}); err != nil {
		return nil, err
	}
	return w, s.management.Add(w)
}

// Start implements manager.Runnable.
func (w *lenientWatch) Start(ctx context.Context) error {
	go func() {
		select {
		case <-w.informer.HasSyncedChecker().Done():
			w.onChange()
		case <-ctx.Done():
		}
	}()
	w.informer.RunWithContext(ctx)
	return nil
}

func (w *lenientWatch) served() bool { return w.informer.HasSynced() }

// object returns an empty one if there is none, or no telling.
func (w *lenientWatch) object() *unstructured.Unstructured {
	if w != nil {
		if item, found, _ := w.informer.GetStore().GetByKey(w.key.String()); found {
			return item.(*unstructured.Unstructured)
		}
	}
	return &unstructured.Unstructured{}
}
