package status

import (
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/health"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

func (e *examination) checkMachineSets() {
	underStock := e.snapshot.Lead(installed.MachineSet).Leader == installed.Stock
	for i := range e.sets.Items {
		set := &e.sets.Items[i]
		if authority := planner.AuthorityOf(set, false); authority == planner.Paused || authority == planner.Unrecognized {
			message := fmt.Sprintf("it is left alone, as its status.authoritativeAPI is %s", set.Status.AuthoritativeAPI)
			e.notice(Finding{Object: objectOf("MachineSet", set), Reason: reasonPaused, Message: message})
			continue
		}
		e.Unhealthy = append(e.Unhealthy, faultsOfSet(set, underStock)...)
	}
}

// faultsOfSet returns the most telling faults: a set that cannot create Machines is short of them too.
func faultsOfSet(set *machinev1.MachineSet, underStock bool) []Finding {
	object, status := objectOf("MachineSet", set), &set.Status
	// Stock writes no status on a set that it refuses.
	if _, err := planner.Validate(set); err != nil {
		return []Finding{{object, health.ReasonInvalidConfiguration, err.Error(), health.Fix(health.ReasonInvalidConfiguration)}}
	}
	if status.ObservedGeneration < set.Generation {
		return []Finding{notObserved(object, status.ObservedGeneration, set.Generation)}
	}
	var faults []Finding
	for _, condition := range status.Conditions {
		// Stock neither updates nor clears our conditions.
		if !underStock && condition.Status == corev1.ConditionTrue && slices.Contains(health.Conditions(), condition.Type) {
			faults = append(faults, Finding{object, condition.Reason, condition.Message, health.Fix(condition.Reason)})
		}
	}
	if wanted := ptr.Deref(set.Spec.Replicas, 0); len(faults) == 0 && (status.Replicas != wanted || status.ReadyReplicas != wanted) {
		faults = append(faults, Finding{
			object, reasonNotReady, fmt.Sprintf("Machines: %d wanted, %d there, %d with a ready Node", wanted, status.Replicas, status.ReadyReplicas),
			fmt.Sprintf("Wait. If it lasts, see which is behind with: kubectl -n %s get machines.%s -o wide -l '%s'",
				set.Namespace, machinev1.GroupName, metav1.FormatLabelSelector(&set.Spec.Selector)),
		})
	}
	return faults
}
