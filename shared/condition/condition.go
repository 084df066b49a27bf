// Package condition is how the operators report: conditions, the refusals behind them, and events for what is new.
package condition

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/shared/brief"
)

// maxMessage is well below the schema's limit, and more than anyone reads.
const maxMessage = 4096

// New returns a condition. Its reason defaults to its type.
func New(kind string, holds bool, reason, message string) metav1.Condition {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{Type: kind, Status: status, Reason: cmp.Or(reason, kind), Message: brief.Text(message, maxMessage)}
}

// Unknown returns a condition that a failed pass could not judge.
func Unknown(kind string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionUnknown, Reason: kind}
}

// Merge returns next, in its order, with the transition times of the conditions whose status has not changed.
func Merge(previous, next []metav1.Condition, generation int64) []metav1.Condition {
	var merged []metav1.Condition
	for _, condition := range next {
		condition.ObservedGeneration = generation
		if before := meta.FindStatusCondition(previous, condition.Type); before != nil && before.Status == condition.Status {
			condition.LastTransitionTime = before.LastTransitionTime
		}
		meta.SetStatusCondition(&merged, condition)
	}
	return merged
}

// Current returns the condition of that type if it is about this generation, and else nil.
func Current(conditions []metav1.Condition, kind string, generation int64) *metav1.Condition {
	if found := meta.FindStatusCondition(conditions, kind); found != nil && found.ObservedGeneration == generation {
		return found
	}
	return nil
}
