package status

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The reasons for what no operator reports, often because none is there to. All others are the operators' own.
const (
	reasonNoLeader     = "NoLeader"
	reasonNotObserved  = "NotObserved"
	reasonPodsNotReady = "PodsNotReady"
	reasonScaledToZero = "ScaledToZero"
	reasonNotReady     = "MachinesNotReady"
	reasonLeftRunning  = "LeftRunning"
	reasonPaused       = "Paused"
	reasonInputIgnored = "InputIgnored"
	reasonTerminating  = "Terminating"
)

// notObserved is for a status that is missing or of an earlier spec, and so says nothing of the present one.
func notObserved(object Object, observed, generation int64) Finding {
	message := fmt.Sprintf("its status is of generation %d, but its spec is at %d", observed, generation)
	if observed == 0 {
		message = "no operator has reported on it"
	}
	return Finding{object, reasonNotObserved, message, "Wait a moment. If it lasts, check that an operator leads and serves it, and read that operator's log"}
}

// isBehind allows for stock components that record no generation in their conditions.
func isBehind(condition *metav1.Condition, generation int64) (observed int64, behind bool) {
	if condition == nil {
		return 0, true
	}
	return condition.ObservedGeneration, condition.ObservedGeneration != 0 && condition.ObservedGeneration < generation
}

func fromCondition(object Object, condition *metav1.Condition, fix func(reason string) string) Finding {
	return Finding{object, condition.Reason, condition.Message, fix(condition.Reason)}
}

// unmet returns the conditions of those types that are there and not true. Of several with one reason it keeps the first.
func unmet(conditions []metav1.Condition, types ...string) []*metav1.Condition {
	var found []*metav1.Condition
	for _, kind := range types {
		for i := range conditions {
			condition := &conditions[i]
			repeats := slices.ContainsFunc(found, func(other *metav1.Condition) bool { return other.Reason == condition.Reason })
			if condition.Type == kind && condition.Status != metav1.ConditionTrue && !repeats {
				found = append(found, condition)
			}
		}
	}
	return found
}
