package watch

import (
	"maps"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

// onUpdate lets every creation and deletion through, and the updates that matter.
func onUpdate[T client.Object](matters func(before, after T) bool) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, _ := e.ObjectOld.(T)
		after, _ := e.ObjectNew.(T)
		return matters(before, after)
	}}
}

// topologyChanged ignores the updates that pods cause, which are nearly all.
var topologyChanged = onUpdate(func(before, after *nrtv1alpha2.NodeResourceTopology) bool {
	before = before.DeepCopy()
	before.ResourceVersion, before.Generation = after.ResourceVersion, after.Generation
	return !equality.Semantic.DeepEqual(before, after)
})

// livenessChanged ignores a timely renewal: the controller already has a timer for the earlier expiry.
var livenessChanged = onUpdate(func(before, after *coordinationv1.Lease) bool {
	was, is := topology.LeaseExpiry(before), topology.LeaseExpiry(after)
	return !was.After(time.Now()) || is.Before(was)
})

// poolChanged ignores the counts and messages that move with each node of a rollout, unless conditions are forwarded.
func poolChanged(forwardConditions bool) predicate.Predicate {
	updating := func(pool *mcfgv1.MachineConfigPool) bool {
		return mcp.HasCondition(pool, mcfgv1.MachineConfigPoolUpdated, corev1.ConditionFalse)
	}
	return onUpdate(func(before, after *mcfgv1.MachineConfigPool) bool {
		return before.UID != after.UID || before.Generation != after.Generation || !maps.Equal(before.Labels, after.Labels) ||
			updating(before) != updating(after) || !equality.Semantic.DeepEqual(before.Status.Configuration, after.Status.Configuration) ||
			forwardConditions && !equality.Semantic.DeepEqual(before.Status.Conditions, after.Status.Conditions)
	})
}

var onlyDeletions = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	UpdateFunc: func(event.UpdateEvent) bool { return false },
}
