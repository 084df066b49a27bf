package component

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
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
	available := condition(string(hyperv1.ControlPlaneComponentAvailable), false, karpenter.ReasonWaitingForPods, "Deployment karpenter has no available pod")
	if r.Deployment != nil && r.Deployment.Status.AvailableReplicas >= ptr.Deref(r.Deployment.Spec.Replicas, 1) {
		available = condition(available.Type, true, hyperv1.AsExpectedReason, "Deployment karpenter is available")
	}
	complete := condition(string(hyperv1.ControlPlaneComponentRolloutComplete), false, karpenter.ReasonWaitingForPods, "Deployment karpenter is rolling out")
	if refusal, refused := errors.AsType[*hosted.RefusalError](r.Obstacle); refused {
		complete.Reason, complete.Message = refusal.Reason, refusal.Message
	} else if r.Obstacle != nil {
		complete.Reason, complete.Message = hyperv1.ReconciliationErrorReason, r.Obstacle.Error()
	} else if rolledOut(r.Deployment) {
		complete, status.Version = condition(complete.Type, true, hyperv1.AsExpectedReason, "Deployment karpenter is rolled out"), cmp.Or(r.Version, status.Version)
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

func rolledOut(deployment *appsv1.Deployment) bool {
	wanted, status := ptr.Deref(deployment.Spec.Replicas, 1), deployment.Status
	return status.ObservedGeneration >= deployment.Generation && status.Replicas == wanted && status.UpdatedReplicas == wanted && status.AvailableReplicas == wanted
}

// Teardown returns the condition that names what is left of a cluster that is being deleted.
func Teardown(pools, claims []string) metav1.Condition {
	switch {
	case len(pools) > 0:
		return condition(karpenter.ConditionNodesRemoved, false, karpenter.ReasonWaitingForNodePools, "waiting for these NodePools to go: "+firstOf(pools))
	case len(claims) > 0:
		return condition(karpenter.ConditionNodesRemoved, false, karpenter.ReasonWaitingForNodeClaims, "waiting for Karpenter to terminate these NodeClaims: "+firstOf(claims))
	}
	return condition(karpenter.ConditionNodesRemoved, true, hyperv1.AsExpectedReason, "no NodePool or NodeClaim is left")
}

func firstOf(names []string) string {
	names = slices.Sorted(slices.Values(names))
	if len(names) > maxNamed {
		return strings.Join(names[:maxNamed], ", ") + " and more"
	}
	return strings.Join(names, ", ")
}

func condition(kind string, holds bool, reason, message string) metav1.Condition {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message}
}
