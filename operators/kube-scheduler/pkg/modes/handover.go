package modes

import (
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

// HandBackDelay is how long HyperShift's scheduler must stay on, by default, before a Takeover is removed.
const HandBackDelay = time.Minute

// HasReadyPods is false for a nil Deployment, and for one whose status is behind its spec.
func HasReadyPods(deployment *appsv1.Deployment) bool {
	return deployment != nil && deployment.Status.ObservedGeneration >= deployment.Generation &&
		workload.Replicas(deployment) > 0 && deployment.Status.ReadyReplicas > 0
}

// StockIsOff reports whether HyperShift's Deployment, which may be nil, is there and has stopped.
func StockIsOff(stock *appsv1.Deployment) bool {
	return stock != nil && workload.Replicas(stock) == 0 && stock.Status.Replicas == 0
}

// StockIsOn does not count pods that HyperShift has been told to stop.
func StockIsOn(stock *appsv1.Deployment, plane *hyperv1.HostedControlPlane) bool {
	return HasReadyPods(stock) && stock.DeletionTimestamp == nil && !hcp.ScaledDown(plane, scheduler.ComponentName)
}
