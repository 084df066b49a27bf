package status

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpenterv1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

func (r *Report) checkClass(class *karpenterv1.OpenshiftEC2NodeClass) {
	conditions := class.Status.Conditions
	if r.Guest.Karpenter.Leader == installed.Stock {
		// These two stay after a hand-back, and HyperShift's operator does not update them.
		conditions = slices.DeleteFunc(conditions, func(c metav1.Condition) bool {
			return c.Type == karpenterv1.ConditionConfigPublished || c.Type == karpenterv1.ConditionSafeToHandBack
		})
	}
	statusOf := func(kind string) metav1.ConditionStatus {
		return cmp.Or(meta.FindStatusCondition(conditions, kind), &metav1.Condition{}).Status
	}
	r.Guest.Classes = append(r.Guest.Classes, Class{
		Name: class.Name, Version: class.Status.Version, Ready: statusOf(karpenterv1.ConditionReady),
		ConfigPublished: statusOf(karpenterv1.ConditionConfigPublished), SafeToHandBack: statusOf(karpenterv1.ConditionSafeToHandBack),
	})

	object := r.Guest.object(karpenterv1.GroupVersionKind.Kind, class.Name)
	if observed, behind := isBehind(meta.FindStatusCondition(conditions, karpenterv1.ConditionReady), class.Generation); behind {
		// Only our operator is known to give Ready the generation of the class, not that of its EC2NodeClass.
		if observed == 0 || r.Guest.Karpenter.Leader != installed.Stock {
			r.fault(notObserved(object, observed, class.Generation))
			return
		}
	}
	fix := func(reason string) string { return cmp.Or(karpenter.Fix(reason), karpenter.FixForKarpentersVerdict) }
	for _, condition := range unmet(conditions, karpenterv1.ConditionVersionResolved, karpenterv1.ConditionConfigPublished, karpenterv1.ConditionReady) {
		r.fault(fromCondition(object, condition, fix))
	}
	for _, condition := range unmet(conditions, karpenterv1.ConditionSupportedVersionSkew) {
		r.notice(fromCondition(object, condition, karpenter.Fix))
	}
	if statusOf(karpenterv1.ConditionTagConflict) == metav1.ConditionTrue {
		r.notice(fromCondition(object, meta.FindStatusCondition(conditions, karpenterv1.ConditionTagConflict), karpenter.Fix))
	}
}
