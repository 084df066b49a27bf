package controller

import (
	"context"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/operator/byname"
	"github.com/nodeworks-operators/nodeworks/shared/operator/optional"
)

var itsNamespace = handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
	return []reconcile.Request{requestFor(object)}
})

func requestFor(object client.Object) reconcile.Request {
	return reconcile.Request{Namespace: object.GetNamespace()}
}

// watchByName covers our objects too, so that RBAC can name them all, and so that another's object
// that has taken one of our names is seen to go.
func (r *reconciler) watchByName(mgr manager.Manager, watches *builder.Builder, options Options) error {
	ours := func(others ...string) []string { return append(others, hosted.SecondaryName, hosted.TakeoverName) }
	for kind, names := range map[client.Object][]string{
		&corev1.Secret{}:                {scheduler.KubeconfigSecretName, scheduler.ServingSecretName},
		&corev1.ConfigMap{}:             ours(hosted.FeatureGatesConfigMap),
		&appsv1.Deployment{}:            ours(scheduler.ComponentName),
		&corev1.Service{}:               ours(),
		&policyv1.PodDisruptionBudget{}: ours(),
	} {
		named, err := byname.New(mgr, kind, byname.Config{Names: names, Namespace: options.Namespace, Transform: hosted.Trim})
		if err != nil {
			return err
		}
		watches.WatchesRawSource(named.Source(itsNamespace))
		r.cache = named.Over(r.cache)
	}
	return nil
}

func (r *reconciler) watchOptional(mgr manager.Manager, watches *builder.Builder, options Options) error {
	planes, err := optional.New(mgr, &hyperv1.HostedControlPlane{}, optional.Config{
		Resource: "hostedcontrolplanes", Cache: cache.ByObject{Namespaces: operator.InNamespace(options.Namespace), Transform: hosted.Trim},
	})
	if err != nil {
		return err
	}
	monitors, err := optional.New(mgr, &monitoring.ServiceMonitor{}, optional.Config{
		Resource: "servicemonitors",
		Cache:    cache.ByObject{Namespaces: operator.InNamespace(options.Namespace), Label: labels.SelectorFromSet(labels.Set{modes.ManagedByLabel: modes.ManagedBy})},
	})
	if err != nil {
		return err
	}
	// HyperShift writes an HCP's status all the time. The start of a deletion counts as a generation.
	edited := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	watches.WatchesRawSource(planes.Source(itsNamespace, r.everyCluster, edited)).WatchesRawSource(monitors.Source(itsNamespace, r.everyCluster))
	r.cache, r.hasMonitors = planes.Over(monitors.Over(r.cache)), monitors.Present
	return nil
}

func (r *reconciler) everyCluster(ctx context.Context) []reconcile.Request {
	var list v1alpha1.HostedSchedulerList
	if err := r.client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the HostedSchedulers after a CRD came or went")
	}
	var requests []reconcile.Request
	for i := range list.Items {
		requests = append(requests, requestFor(&list.Items[i]))
	}
	return requests
}
