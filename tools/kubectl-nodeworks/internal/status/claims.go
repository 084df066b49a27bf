package status

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
)

const claimReady = "Ready"

func (r *Report) checkClaim(claim *karpv1.NodeClaim) {
	row := NodeClaim{
		Name: claim.Name, InstanceType: claim.Labels[corev1.LabelInstanceTypeStable], Node: claim.Status.NodeName, State: claimReady, Created: claim.CreationTimestamp,
	}
	if class := claim.Spec.NodeClassRef; class != nil {
		row.Class = class.Name
	}
	object := r.Guest.object("NodeClaim", claim.Name)
	if claim.DeletionTimestamp != nil {
		row.State = reasonTerminating
		r.notice(Finding{Object: object, Reason: row.State, Message: "Karpenter is to drain its node and terminate its instance"})
	} else if stage, message, short := firstUnreached(claim); short {
		row.State = "Not" + stage.Condition
		r.fault(Finding{object, row.State, message, stage.Fix})
	}
	r.Guest.NodeClaims = append(r.Guest.NodeClaims, row)
}

// firstUnreached reads the conditions as they are: Karpenter's own accessors add those that are missing.
func firstUnreached(claim *karpv1.NodeClaim) (stage karpenter.ClaimStage, message string, short bool) {
	var conditions []metav1.Condition
	for _, condition := range claim.Status.Conditions {
		conditions = append(conditions, metav1.Condition(condition))
	}
	for _, stage := range karpenter.ClaimStages() {
		if condition := meta.FindStatusCondition(conditions, stage.Condition); condition == nil {
			return stage, "Karpenter has not reported on it", true
		} else if condition.Status != metav1.ConditionTrue {
			return stage, cmp.Or(condition.Message, condition.Reason), true
		}
	}
	return stage, "", false
}
