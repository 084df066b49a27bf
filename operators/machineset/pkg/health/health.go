// Package health names what can be wrong with a MachineSet, and what to do about it.
package health

import machinev1 "github.com/openshift/api/machine/v1beta1"

// The operator's conditions exist only while something is wrong, so that a healthy set looks as it does under stock,
// and handing back leaves nothing that stock would never update.
const (
	ConditionInvalidSpec    machinev1.ConditionType = "InvalidSpec"
	ConditionReplicaFailure machinev1.ConditionType = "ReplicaFailure"
	ConditionMachinesFailed machinev1.ConditionType = "MachinesFailed"
)

// Conditions returns all of the above.
func Conditions() []machinev1.ConditionType {
	return []machinev1.ConditionType{ConditionInvalidSpec, ConditionReplicaFailure, ConditionMachinesFailed}
}

// The reasons of those conditions.
const (
	ReasonInvalidConfiguration = string(machinev1.InvalidConfigurationMachineSetError)
	ReasonAdoptFailed          = "AdoptFailed"
	ReasonCreateFailed         = "CreateFailed"
	ReasonDeleteFailed         = "DeleteFailed"
	ReasonNotSelected          = "NewMachineNotSelected"
	ReasonMachinesFailed       = "MachinesFailed"
)

const fixRefusal = "Remove the cause of the API server's refusal, such as a quota or a webhook. It is retried"

var fixes = map[string]string{
	ReasonInvalidConfiguration: "Correct the field named",
	ReasonAdoptFailed:          fixRefusal,
	ReasonCreateFailed:         fixRefusal,
	ReasonDeleteFailed:         fixRefusal,
	ReasonNotSelected:          "Stop admission from changing new Machines' labels, and delete the Machine named in the set's event",
	ReasonMachinesFailed:       "Delete the Machines named, to have them replaced",
}

// Fix says what to do about a reason. It is empty for one that is not the operator's.
func Fix(reason string) string { return fixes[reason] }
