package controller

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

func appliedCondition(err error, note string) metav1.Condition {
	if err != nil {
		return condition.New(v1alpha1.ConditionApplied, false, condition.ReasonFor(err, v1alpha1.ReasonApplyFailed), err.Error())
	}
	return condition.New(v1alpha1.ConditionApplied, true, v1alpha1.ReasonAsExpected, note)
}

func availableCondition(deployment *appsv1.Deployment) metav1.Condition {
	switch {
	case deployment == nil:
		return condition.New(v1alpha1.ConditionAvailable, false, v1alpha1.ReasonNoReadyPods, "no scheduler is deployed in this mode")
	case deployment.Status.ReadyReplicas == 0:
		return condition.New(v1alpha1.ConditionAvailable, false, v1alpha1.ReasonNoReadyPods, "no pod of Deployment "+deployment.Name+" is ready")
	}
	return condition.New(v1alpha1.ConditionAvailable, true, v1alpha1.ReasonAsExpected, "")
}

func handingOverCondition(reason, message string) metav1.Condition {
	return condition.New(v1alpha1.ConditionHandingOver, reason != "", cmp.Or(reason, v1alpha1.ReasonAsExpected), message)
}

// summarize puts Ready before the other conditions. It takes the reason that a user should see to first.
func summarize(applied, available, handingOver metav1.Condition, deployment *appsv1.Deployment) []metav1.Condition {
	ready := condition.New(v1alpha1.ConditionReady, true, v1alpha1.ReasonAsExpected, "every pod runs the current settings")
	notReady := func(reason, message string) { ready = condition.New(v1alpha1.ConditionReady, false, reason, message) }
	switch {
	case applied.Status == metav1.ConditionFalse:
		notReady(applied.Reason, applied.Message)
	case rolloutFailure(deployment) != "":
		notReady(v1alpha1.ReasonRolloutFailed, "Deployment "+deployment.Name+": "+rolloutFailure(deployment))
	case handingOver.Status == metav1.ConditionTrue:
		notReady(handingOver.Reason, handingOver.Message)
	case !rolledOut(deployment):
		notReady(v1alpha1.ReasonRollingOut, "not every pod of Deployment "+deployment.Name+" is ready with the current settings")
	}
	return []metav1.Condition{ready, applied, available, handingOver}
}

func rolledOut(deployment *appsv1.Deployment) bool {
	return modes.HasReadyPods(deployment) && workload.Updated(deployment) && deployment.Status.ReadyReplicas == deployment.Status.Replicas
}

// rolloutFailure returns the Deployment controller's words for a rollout that it cannot finish.
func rolloutFailure(deployment *appsv1.Deployment) string {
	for _, c := range deployment.Status.Conditions {
		failed := c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue ||
			c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse
		if failed && deployment.Status.ObservedGeneration >= deployment.Generation {
			return cmp.Or(c.Message, c.Reason)
		}
	}
	return ""
}
