package status

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
)

func (e *examination) checkNUMA(ctx context.Context) {
	for i := range e.numaOperators.Items {
		instance := &e.numaOperators.Items[i]
		e.checkNUMAResource("NUMAResourcesOperator", instance, instance.Status.Conditions)
	}
	e.checkExporters(ctx)
	for i := range e.numaSchedulers.Items {
		instance := &e.numaSchedulers.Items[i]
		e.checkNUMAResource("NUMAResourcesScheduler", instance, instance.Status.Conditions)
	}
}

func (e *examination) checkNUMAResource(kind string, instance metav1.Object, conditions []metav1.Condition) {
	object := objectOf(kind, instance)
	if pause := numav1.PauseReconciliation; pause.In(instance.GetAnnotations()) {
		e.notice(Finding{object, reasonPaused, "nothing is written for it, not even its status", fmt.Sprintf("Remove its annotation %s to resume", pause.Key)})
		return
	}
	if observed, behind := isBehind(meta.FindStatusCondition(conditions, numav1.ConditionAvailable), instance.GetGeneration()); behind {
		e.fault(notObserved(object, observed, instance.GetGeneration()))
		return
	}
	for i := range conditions {
		condition := &conditions[i]
		finding := fromCondition(object, condition, numav1.Fix)
		switch condition.Type {
		case numav1.ConditionDegraded, numav1.ConditionProgressing:
			if condition.Status == metav1.ConditionTrue {
				e.fault(finding)
			}
		case numav1.ConditionNodeTopologyUsable:
			if condition.Status == metav1.ConditionFalse {
				e.fault(finding)
			}
		case numav1.ConditionMachineConfigPoolPaused, numav1.ConditionLegacyPolicyRetained:
			if condition.Status == metav1.ConditionTrue {
				e.notice(finding)
			}
		case numav1.ConditionNodeworksScheduler:
			if condition.Reason == numav1.ReasonOtherImage {
				e.notice(finding)
			}
		}
	}
}
