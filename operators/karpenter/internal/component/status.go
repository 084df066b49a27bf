package component

import (
	"cmp"
	"slices"
	"strings"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

// maxNamed keeps a message short, and the same while hundreds of claims go.
const maxNamed = 10

// Rollout is what a pass found or did.
type Rollout struct {
	// Deployment is nil if there is none.
	Deployment *appsv1.Deployment
	// Version is the release that the Deployment was written for, or "" if its image could not be read.
	Version string
	// Obstacle is why it was not written.
	Obstacle error
}

// Report brings a status up to date. The version moves only with a complete rollout, which an upgrade waits for.
func (r Rollout) Report(status *hyperv1.ControlPlaneComponentStatus) {
	available := condition.New(string(hyperv1.ControlPlaneComponentAvailable), false, karpenter.ReasonWaitingForPods, "Deployment karpenter has no available pod")
	if r.Deployment != nil && r.Deployment.Status.AvailableReplicas >= workload.Replicas(r.Deployment) {
		available = condition.New(available.Type, true, hyperv1.AsExpectedReason, "Deployment karpenter is available")
	}
	complete := condition.New(string(hyperv1.ControlPlaneComponentRolloutComplete), false, karpenter.ReasonWaitingForPods, "Deployment karpenter is rolling out")
	if r.Obstacle != nil {
		complete = condition.New(complete.Type, false, condition.ReasonFor(r.Obstacle, hyperv1.ReconciliationErrorReason), r.Obstacle.Error())
	} else if available.Status == metav1.ConditionTrue && workload.Updated(r.Deployment) {
		complete, status.Version = condition.New(complete.Type, true, hyperv1.AsExpectedReason, "Deployment karpenter is rolled out"), cmp.Or(r.Version, status.Version)
	}
	meta.SetStatusCondition(&status.Conditions, available)
	meta.SetStatusCondition(&status.Conditions, complete)
	status.Resources = []hyperv1.ComponentResource{
		{Kind: "Deployment", Group: appsv1.GroupName, Name: Name},
		{Kind: "Role", Group: rbacv1.GroupName, Name: Name},
		{Kind: "RoleBinding", Group: rbacv1.GroupName, Name: Name},
		{Kind: "ServiceAccount", Name: Name},
	}
}

// Teardown returns the condition that names what is left of a cluster that is being deleted.
func Teardown(pools, claims []string) metav1.Condition {
	switch {
	case len(pools) > 0:
		return condition.New(karpenter.ConditionNodesRemoved, false, karpenter.ReasonWaitingForNodePools, "waiting for these NodePools to go: "+firstOf(pools))
	case len(claims) > 0:
		return condition.New(karpenter.ConditionNodesRemoved, false, karpenter.ReasonWaitingForNodeClaims, "waiting for Karpenter to terminate these NodeClaims: "+firstOf(claims))
	}
	return condition.New(karpenter.ConditionNodesRemoved, true, hyperv1.AsExpectedReason, "no NodePool or NodeClaim is left")
}

func firstOf(names []string) string {
	names = slices.Sorted(slices.Values(names))
	if len(names) > maxNamed {
		return strings.Join(names[:maxNamed], ", ") + " and more"
	}
	return strings.Join(names, ", ")
}
