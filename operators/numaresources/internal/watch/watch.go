// Package watch caches what the operator's two controllers read, as narrowly as each kind allows,
// and wakes them when it changes.
package watch

import (
	"context"
	"errors"
	"reflect"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	securityv1 "github.com/openshift/api/security/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/nodegroups"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/schedulerobjects"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/operator/byname"
	"github.com/nodeworks-operators/nodeworks/shared/operator/optional"
)

// CacheOptions limits the manager's own cache. Watches adds the kinds that may be absent or have fixed names.
func CacheOptions(on platform.Platform) cache.Options {
	configMaps := map[string]cache.Config{
		cache.AllNamespaces: {LabelSelector: labels.SelectorFromSet(labels.Set{rte.InstanceLabel: numav1.OperatorName})},
	}
	if on == platform.HyperShift {
		configMaps[nodegroups.ManagedConfigNamespace] = cache.Config{LabelSelector: labels.SelectorFromSet(labels.Set{nodegroups.HostedKubeletConfigLabel: "true"})}
	}
	return cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(),
		// A read of a kind that nobody thought to limit fails, and does not cache the whole cluster.
		ReaderFailOnMissingInformer: true,
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Node{}:          {Transform: trimmed(trimNode)},
			&corev1.Pod{}:           {Label: labels.SelectorFromSet(rte.PodLabels()), Transform: trimmed(trimPod)},
			&corev1.ConfigMap{}:     {Namespaces: configMaps},
			&coordinationv1.Lease{}: {Label: labels.SelectorFromSet(labels.Set{topology.LeaseLabel: "true"})},
			&appsv1.DaemonSet{}:     {Transform: trimmed(trimDaemonSet)},
			&appsv1.Deployment{}:    {Field: operator.Named(schedulerobjects.Name)},
		},
	}
}

// Controller is one controller under construction.
type Controller struct {
	*builder.Builder
	// resource names its singleton.
	resource string
}

func (c Controller) requests(context.Context) []reconcile.Request {
	return []reconcile.Request{{Name: c.resource}}
}

func (c Controller) wake() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request { return c.requests(ctx) })
}

// Watches is the result of New. Completing a controller's builder starts it.
type Watches struct {
	// Cluster reads from all the caches.
	Cluster                       client.Reader
	StockDeployments, StockLeases client.Reader
	Exporters, Scheduler          Controller

	mgr  manager.Manager
	errs []error
}

// New sets up the caches and events for a manager that was made with CacheOptions.
func New(mgr manager.Manager, on platform.Platform, forwardPoolConditions bool) (*Watches, error) {
	w := &Watches{
		Cluster:   mgr.GetCache(),
		Exporters: Controller{operator.NewController(mgr, numav1.OperatorName, 1), numav1.OperatorName},
		Scheduler: Controller{operator.NewController(mgr, numav1.SchedulerName, 1), numav1.SchedulerName},
		mgr:       mgr,
	}
	w.resource(&numav1.NUMAResourcesOperator{}, "numaresourcesoperators", w.Exporters)
	w.resource(&numav1.NUMAResourcesScheduler{}, "numaresourcesschedulers", w.Scheduler)
	for _, controller := range []Controller{w.Exporters, w.Scheduler} {
		controller.Watches(&corev1.Node{}, controller.wake(), builder.WithPredicates(predicate.LabelChangedPredicate{}))
	}
	if deployments := w.byName(&appsv1.Deployment{}, byname.Config{Names: []string{presence.StockDeployment}}, w.Exporters, w.Scheduler); deployments != nil {
		w.StockDeployments = deployments.Named(presence.StockDeployment)
	}
	if leases := w.byName(&coordinationv1.Lease{}, byname.Config{Names: []string{presence.StockLease}}, w.Exporters, w.Scheduler); leases != nil {
		w.StockLeases = leases.Named(presence.StockLease)
	}
	if on.HasOpenShiftAPIs() {
		w.openShift(on, forwardPoolConditions)
	}
	err := errors.Join(w.exporters(), w.scheduler())
	return w, errors.Join(append(w.errs, err)...)
}

func (w *Watches) exporters() error {
	c := w.Exporters
	c.Watches(&appsv1.DaemonSet{}, c.wake(), builder.WithPredicates(predicate.NewPredicateFuncs(isExporters)))
	c.Watches(&corev1.ConfigMap{}, c.wake())
	c.Watches(&corev1.Pod{}, c.wake(), builder.WithPredicates(onlyDeletions))
	c.Watches(&coordinationv1.Lease{}, c.wake(), builder.WithPredicates(livenessChanged))
	w.optional(&nrtv1alpha2.NodeResourceTopology{}, optional.Config{
		Resource: "noderesourcetopologies", Cache: cache.ByObject{Transform: trimmed(nodegroups.TrimTopology)},
	}, topologyChanged, c)

	// Every platform has these objects; openShift watches the SecurityContextConstraints.
	manifests, err := rte.NewManifests(platform.Kubernetes, "")
	if err != nil {
		return err
	}
	crd, err := rte.TopologyCRD()
	if err != nil {
		return err
	}
	w.fixedNames(append(append(manifests.AccessObjects(), manifests.NetworkObjects()...), crd), c)
	return nil
}

func (w *Watches) scheduler() error {
	w.Scheduler.Watches(&appsv1.Deployment{}, w.Scheduler.wake())
	objects, err := schedulerobjects.Render(schedulerobjects.Input{})
	w.fixedNames(objects.Supporting, w.Scheduler)
	return err
}

func (w *Watches) openShift(on platform.Platform, forwardPoolConditions bool) {
	always := predicate.Funcs{}
	w.optional(&configv1.ClusterOperator{}, optional.Config{Resource: "clusteroperators", Cache: cache.ByObject{Field: operator.Named(platform.VersionOperatorName)}},
		always, w.Exporters, w.Scheduler)
	w.optional(&configv1.APIServer{}, optional.Config{Resource: "apiservers", Cache: cache.ByObject{Field: operator.Named(platform.ConfigName)}},
		always, w.Exporters, w.Scheduler)
	w.optional(&securityv1.SecurityContextConstraints{}, optional.Config{Resource: "securitycontextconstraints"}, always, w.Exporters)
	w.byName(&corev1.ConfigMap{}, byname.Config{Namespace: nodegroups.ManagedConfigNamespace, Names: []string{nodegroups.KubeletCAConfigMap}}, w.Exporters)
	if on == platform.OpenShift {
		w.optional(&mcfgv1.MachineConfigPool{}, optional.Config{Resource: "machineconfigpools"}, poolChanged(forwardPoolConditions), w.Exporters)
		w.optional(&mcfgv1.KubeletConfig{}, optional.Config{Resource: "kubeletconfigs"}, always, w.Exporters)
		w.optional(&mcfgv1.MachineConfig{}, optional.Config{Resource: "machineconfigs", Cache: cache.ByObject{Transform: trimmed(trimMachineConfig)}},
			predicate.NewPredicateFuncs(isLegacyPolicy), w.Exporters)
	}
}

// resource watches one of our own kinds. Its CRD is installed apart from the operator, so it may come later.
func (w *Watches) resource(example client.Object, plural string, controller Controller) {
	if kind := w.optional(example, optional.Config{Resource: plural}, nil); kind != nil {
		controller.WatchesRawSource(kind.Source(&handler.EnqueueRequestForObject{}, controller.requests))
	}
}

func (w *Watches) optional(example client.Object, config optional.Config, filter predicate.Predicate, controllers ...Controller) *optional.Kind {
	kind, err := optional.New(w.mgr, example, config)
	if err != nil {
		w.errs = append(w.errs, err)
		return nil
	}
	w.Cluster = kind.Over(w.Cluster)
	for _, controller := range controllers {
		controller.WatchesRawSource(kind.Source(controller.wake(), controller.requests, filter))
	}
	return kind
}

// fixedNames watches each object by its name, in any namespace, so that the stock operator's copies are seen too.
func (w *Watches) fixedNames(objects []client.Object, controller Controller) {
	for _, object := range objects {
		example, _ := reflect.TypeAssert[client.Object](reflect.New(reflect.TypeOf(object).Elem()))
		w.byName(example, byname.Config{Names: []string{object.GetName()}}, controller)
	}
}

func (w *Watches) byName(example client.Object, config byname.Config, controllers ...Controller) *byname.Cache {
	objects, err := byname.New(w.mgr, example, config)
	if err != nil {
		w.errs = append(w.errs, err)
		return nil
	}
	w.Cluster = objects.Over(w.Cluster)
	for _, controller := range controllers {
		controller.WatchesRawSource(objects.Source(controller.wake()))
	}
	return objects
}
