package planner

import (
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/labels"
)

// Counts are the numbers in a set's status.
type Counts struct {
	Replicas     int32 `json:"replicas"`
	FullyLabeled int32 `json:"fullyLabeledReplicas"`
	Ready        int32 `json:"readyReplicas"`
	Available    int32 `json:"availableReplicas"`
}

// CountsIn returns the numbers that status holds.
func CountsIn(status *machinev1.MachineSetStatus) Counts {
	return Counts{
		Replicas: status.Replicas, FullyLabeled: status.FullyLabeledReplicas,
		Ready: status.ReadyReplicas, Available: status.AvailableReplicas,
	}
}

// Count counts the set's members at now. The counts hold until nextChange even if no object changes;
// a zero nextChange means for good.
func Count(set *machinev1.MachineSet, members []*machinev1.Machine, nodes Nodes, now time.Time) (counts Counts, nextChange time.Time) {
	templateLabels := labels.ValidatedSetSelector(set.Spec.Template.Labels)
	for _, machine := range members {
		counts.Replicas++
		if templateLabels.Matches(labels.Set(machine.Labels)) {
			counts.FullyLabeled++
		}
		readiness := nodes.of(machine)
		if readiness.Ready {
			counts.Ready++
		}
		if readiness.Available(set.Spec.MinReadySeconds, now) {
			counts.Available++
		} else if after, known := readiness.AvailableAfter(set.Spec.MinReadySeconds); known && (nextChange.IsZero() || after.Before(nextChange)) {
			nextChange = after
		}
	}
	return counts, nextChange
}
