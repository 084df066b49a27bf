package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/health"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/shared/brief"
)

// conditionPaused is stock's. The migration controllers wait for it.
const conditionPaused machinev1.ConditionType = "Paused"

// wantedConditions returns the set's conditions with ours brought up to date, and all others as they are.
func (p *pass) wantedConditions() []machinev1.Condition {
	conditions := conditionList{list: slices.Clone(p.set.Status.Conditions), now: metav1.NewTime(p.clock.Now())}
	if p.authority != planner.Unmigrated {
		conditions.put(conditionPaused, pausedCondition(p.set.Status.AuthoritativeAPI, p.authority == planner.Paused))
	}
	conditions.put(health.ConditionInvalidSpec, invalidSpecCondition(p.invalid))
	conditions.put(health.ConditionReplicaFailure, p.replicaFailureCondition())
	conditions.put(health.ConditionMachinesFailed, machinesFailedCondition(p.plan.Members))
	if len(conditions.list) == 0 {
		return nil
	}
	return conditions.list
}

func pausedCondition(authority machinev1.MachineAuthority, paused bool) *machinev1.Condition {
	// Stock's very message: each controller would otherwise rewrite the other's on taking over.
	message := fmt.Sprintf("The AuthoritativeAPI status is set to '%s'", authority)
	if paused {
		return &machinev1.Condition{Status: corev1.ConditionTrue, Reason: "AuthoritativeAPINotMachineAPI", Message: message}
	}
	return &machinev1.Condition{
		Status: corev1.ConditionFalse, Severity: machinev1.ConditionSeverityInfo, Reason: "AuthoritativeAPIMachineAPI", Message: message,
	}
}

func invalidSpecCondition(invalid error) *machinev1.Condition {
	if invalid == nil {
		return nil
	}
	return problem(health.ReasonInvalidConfiguration, "No Machine is touched until this is fixed: "+invalid.Error())
}

func (p *pass) replicaFailureCondition() *machinev1.Condition {
	if p.memory.failure == nil || p.plan.Settled() {
		return nil
	}
	return problem(p.memory.failure.reason, p.memory.failure.message)
}

func machinesFailedCondition(members []*machinev1.Machine) *machinev1.Condition {
	var failed []string
	for _, machine := range members {
		if status := &machine.Status; planner.Errored(machine) || ptr.Deref(status.Phase, "") == machinev1.PhaseFailed {
			cause := cmp.Or(ptr.Deref(status.ErrorMessage, ""), string(ptr.Deref(status.ErrorReason, "")), "no cause given")
			failed = append(failed, fmt.Sprintf("%s (%s)", machine.Name, brief.Text(cause, 200)))
		}
	}
	if len(failed) == 0 {
		return nil
	}
	slices.Sort(failed)
	return problem(health.ReasonMachinesFailed, fmt.Sprintf("%d of %d Machines failed. They count as replicas until you delete them: %s",
		len(failed), len(members), strings.Join(failed, ", ")))
}

// problem has no severity, which the API allows only on a condition that is False.
func problem(reason, message string) *machinev1.Condition {
	return &machinev1.Condition{Status: corev1.ConditionTrue, Reason: reason, Message: brief.Note(message)}
}

type conditionList struct {
	list []machinev1.Condition
	now  metav1.Time
}

// put sets the condition of that type in place, or removes it if wanted is nil.
func (c *conditionList) put(conditionType machinev1.ConditionType, wanted *machinev1.Condition) {
	hasType := func(condition machinev1.Condition) bool { return condition.Type == conditionType }
	if wanted == nil {
		c.list = slices.DeleteFunc(c.list, hasType)
		return
	}
	wanted.Type, wanted.LastTransitionTime = conditionType, c.now
	index := slices.IndexFunc(c.list, hasType)
	if index < 0 {
		c.list = append(c.list, *wanted)
		return
	}
	if c.list[index].Status == wanted.Status {
		wanted.LastTransitionTime = c.list[index].LastTransitionTime
	}
	c.list[index] = *wanted
}
