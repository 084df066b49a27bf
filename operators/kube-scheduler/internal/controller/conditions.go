package controller

import (
	"cmp"
	"errors"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
)

// maxMessage is the API's limit for an event's note, which conditions' messages also become.
const maxMessage = 1024

func condition(kind string, holds bool, reason, message string) metav1.Condition {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{Type: kind, Status: status, Reason: cmp.Or(reason, v1alpha1.ReasonAsExpected), Message: shorten(message)}
}

func shorten(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	return strings.ToValidUTF8(message[:maxMessage-3], "") + "..."
}

func appliedCondition(err error, note string) metav1.Condition {
	if refusal, refused := errors.AsType[*hosted.RefusalError](err); refused {
		return condition(v1alpha1.ConditionApplied, false, refusal.Reason, refusal.Message)
	} else if err != nil {
		return condition(v1alpha1.ConditionApplied, false, v1alpha1.ReasonApplyFailed, err.Error())
	}
	return condition(v1alpha1.ConditionApplied, true, "", note)
}

func availableCondition(deployment *appsv1.Deployment) metav1.Condition {
	switch {
	case deployment == nil:
		return condition(v1alpha1.ConditionAvailable, false, v1alpha1.ReasonNoReadyPods, "no scheduler is deployed in this mode")
	case deployment.Status.ReadyReplicas == 0:
		return condition(v1alpha1.ConditionAvailable, false, v1alpha1.ReasonNoReadyPods, "no pod of Deployment "+deployment.Name+" is ready")
	}
	return condition(v1alpha1.ConditionAvailable, true, "", "")
}

func handingOverCondition(reason, message string) metav1.Condition {
	return condition(v1alpha1.ConditionHandingOver, reason != "", reason, message)
}

// summarize puts Ready before the other conditions. It takes the reason that a user should see to first.
func summarize(applied, available, handingOver metav1.Condition, deployment *appsv1.Deployment) []metav1.Condition {
	ready := condition(v1alpha1.ConditionReady, true, "", "every pod runs the current settings")
	notReady := func(reason, message string) { ready = condition(v1alpha1.ConditionReady, false, reason, message) }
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
	want, status := ptr.Deref(deployment.Spec.Replicas, 1), deployment.Status
	return modes.HasReadyPods(deployment) && status.Replicas == want && status.UpdatedReplicas == want && status.ReadyReplicas == want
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
