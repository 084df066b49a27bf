package status

import (
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

// checkComponents judges Karpenter's ControlPlaneComponent in each hosted cluster that asks for Karpenter.
func (e *examination) checkComponents() {
	if e.componentsRead.Err != nil {
		return
	}
	conditions := map[string][]metav1.Condition{}
	for i := range e.components.Items {
		conditions[e.components.Items[i].Namespace] = e.components.Items[i].Status.Conditions
	}
	for i := range e.planes.Items {
		plane := &e.planes.Items[i]
		if !karpenter.EnabledOn(plane) {
			continue
		}
		object := Object{Kind: "ControlPlaneComponent", Namespace: plane.Namespace, Name: karpenter.ComponentName}
		if len(conditions[plane.Namespace]) == 0 && e.expectsComponent(plane) {
			e.fault(notObserved(object, 0, 0))
		}
		for _, condition := range unmet(conditions[plane.Namespace], karpenter.ConditionNodesRemoved,
			string(hyperv1.ControlPlaneComponentAvailable), string(hyperv1.ControlPlaneComponentRolloutComplete)) {
			e.fault(fromCondition(object, condition, karpenter.Fix))
		}
	}
}

func (e *examination) expectsComponent(plane *hyperv1.HostedControlPlane) bool {
	paused, _ := hcp.Paused(plane, time.Now())
	return !paused && plane.DeletionTimestamp == nil && e.snapshot.KarpenterLead(plane).Leader == installed.Ours
}
