package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
)

// wholeCluster is the one request of a controller that always looks at everything.
const wholeCluster = "cluster"

var toWholeCluster = to(wholeCluster)

// toWholeClusterSoon gathers the events of many nodes into few passes, each of which looks at them all
// and may write what wakes HyperShift's controllers.
var toWholeClusterSoon = handler.Funcs{
	CreateFunc: func(_ context.Context, _ event.CreateEvent, requests queue) { passSoon(requests) },
	UpdateFunc: func(_ context.Context, _ event.UpdateEvent, requests queue) { passSoon(requests) },
	DeleteFunc: func(_ context.Context, _ event.DeleteEvent, requests queue) { passSoon(requests) },
}

func passSoon(requests queue) { requests.AddAfter(requestFor(wholeCluster), time.Second) }

func to(names ...string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { return requestsFor(names) })
}

func requestsFor(names []string) []reconcile.Request {
	requests := make([]reconcile.Request, len(names))
	for i, name := range names {
		requests[i] = requestFor(name)
	}
	return requests
}

func (s *session) inManagement(object client.Object, events handler.EventHandler, filters ...predicate.Predicate) source.Source {
	return source.Kind(s.management.GetCache(), object, events, filters...)
}

func (s *session) inGuest(object client.Object, events handler.EventHandler) source.Source {
	return source.Kind(s.guest.GetCache(), object, events)
}

// planeEdits leaves out the status that HyperShift, and we for each node, write all the time.
func (s *session) planeEdits(events handler.EventHandler) source.Source {
	return s.inManagement(hosted.BlankPlane(), events, predicate.Funcs{UpdateFunc: func(change event.UpdateEvent) bool {
		before, after := change.ObjectOld.(*unstructured.Unstructured).Object, change.ObjectNew.(*unstructured.Unstructured).Object
		// The start of a deletion counts as a generation.
		return slices.ContainsFunc([][]string{
			{"metadata", "generation"}, {"metadata", "annotations"}, {"metadata", "finalizers"}, {"status", "kubeConfig"}, {"status", "versionStatus"},
		}, func(path []string) bool {
			was, _, _ := unstructured.NestedFieldNoCopy(before, path...)
			is, _, _ := unstructured.NestedFieldNoCopy(after, path...)
			return !equality.Semantic.DeepEqual(was, is)
		})
	}})
}

// thatMatter leaves out the control plane's other Secrets and ConfigMaps.
var thatMatter = predicate.Funcs{
	CreateFunc: func(change event.CreateEvent) bool { return hosted.Matters(change.Object) },
	DeleteFunc: func(change event.DeleteEvent) bool { return hosted.Matters(change.Object) },
	UpdateFunc: func(change event.UpdateEvent) bool {
		return hosted.Matters(change.ObjectOld) || hosted.Matters(change.ObjectNew)
	},
}

func withName(names ...string) predicate.Predicate {
	return predicate.NewPredicateFuncs(func(object client.Object) bool { return slices.Contains(names, object.GetName()) })
}

func never(event.UpdateEvent) bool { return false }

var itsNamespace = handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
	return []reconcile.Request{requestFor(object.GetNamespace())}
})

func requestFor(name string) reconcile.Request {
	return reconcile.Request{Name: name}
}
