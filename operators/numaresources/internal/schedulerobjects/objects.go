// Package schedulerobjects renders the objects that run a NUMA-aware scheduler. Their names, paths and
// configuration are those of the stock operator, so that either scheduler's image runs in them.
package schedulerobjects

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/manifest"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
)

const (
	// Name is that of the Deployment, its container and its ServiceAccount.
	Name = "secondary-scheduler"
	// DefaultSchedulerName is what pods ask for unless the resource says otherwise.
	DefaultSchedulerName = "topo-aware-scheduler"
	// LeaseName is the Lease of the leading replica.
	LeaseName = "numa-scheduler-leader"

	servingPort = 10259
)

// Input is all that the objects depend on.
type Input struct {
	Cluster   platform.Info
	Namespace string
	// Spec gives the scheduler's name and the plugin's settings. The fields below stand for its others.
	Spec         numav1.NUMAResourcesSchedulerSpec
	ResyncPeriod time.Duration
	Replicas     int32

	Image      string
	PullPolicy corev1.PullPolicy
	// ForeignImage says that Image may hold the stock scheduler.
	ForeignImage bool
	Guaranteed   bool
	// Running is the Deployment that the cluster has, if any.
	Running *appsv1.Deployment
}

// SchedulerName returns the name that pods ask for.
func (in Input) SchedulerName() string { return cmp.Or(in.Spec.SchedulerName, DefaultSchedulerName) }

// Informer returns the plugin's informer mode. From OpenShift 4.20 on the kubelet stops reporting
// finished pods, which is what the dedicated informer is there to see.
func (in Input) Informer() numav1.SchedulerInformerMode {
	if in.Cluster.AtLeast(4, 20) {
		return cmp.Or(in.Spec.SchedulerInformer, numav1.SchedulerInformerShared)
	}
	return cmp.Or(in.Spec.SchedulerInformer, numav1.SchedulerInformerDedicated)
}

// Objects are the scheduler's.
type Objects struct {
	// Supporting must be in place, in this order, before the Deployment.
	Supporting []client.Object
	Deployment *appsv1.Deployment
}

// All returns every object in the order to apply it.
func (o Objects) All() []client.Object {
	return append(append([]client.Object{}, o.Supporting...), o.Deployment)
}

func podLabels() map[string]string { return map[string]string{"app": Name} }

// Render returns the objects, without owners.
func Render(in Input) (Objects, error) {
	config, err := configMap(in)
	if err != nil {
		return Objects{}, err
	}
	supporting := access(&corev1.ServiceAccount{Namespace: in.Namespace, Name: Name})
	fence := manifest.Fence{Platform: in.Cluster.Platform, Component: "scheduler", Namespace: in.Namespace, Pods: podLabels(), MetricsPort: servingPort}
	for _, policy := range fence.Policies() {
		supporting = append(supporting, policy)
	}
	return Objects{Supporting: append(supporting, config), Deployment: deployment(in, config)}, nil
}
