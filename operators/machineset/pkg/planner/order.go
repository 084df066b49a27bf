package planner

import (
	"cmp"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodeworks-operators/nodeworks/shared/node"
)

// The annotations that mark a Machine to go first at the next scale-down. Any value but "" marks it.
const (
	DeleteAnnotation    = "machine.openshift.io/delete-machine"
	OldDeleteAnnotation = "machine.openshift.io/cluster-api-delete-machine"
)

// DeleteAnnotations returns both marks.
func DeleteAnnotations() [2]string { return [2]string{DeleteAnnotation, OldDeleteAnnotation} }

// Marked reports whether the Machine is marked to go first.
func Marked(machine *machinev1.Machine) bool {
	return machine.Annotations[DeleteAnnotation] != "" || machine.Annotations[OldDeleteAnnotation] != ""
}

// HasEmptyMark reports whether the Machine looks marked but is not, because the annotation's value is empty.
func HasEmptyMark(machine *machinev1.Machine) bool {
	_, annotated := machine.Annotations[DeleteAnnotation]
	_, annotatedOld := machine.Annotations[OldDeleteAnnotation]
	return (annotated || annotatedOld) && !Marked(machine)
}

// Errored reports whether the Machine's provider has given up on it.
func Errored(machine *machinev1.Machine) bool {
	return machine.Status.ErrorReason != nil || machine.Status.ErrorMessage != nil
}

// Reason is why a Machine stands where it does in the delete order. Lower values go first.
type Reason int

// The reasons. ReasonNoNode and ReasonNodeNotReady apply only under the Random policy.
const (
	ReasonMarked Reason = iota
	ReasonErrored
	ReasonNoNode
	ReasonNodeNotReady
	ReasonNewest
	ReasonOldest
	ReasonName
)

func (r Reason) String() string {
	return [...]string{
		ReasonMarked:       "marked for deletion",
		ReasonErrored:      "failed",
		ReasonNoNode:       "no Node",
		ReasonNodeNotReady: "Node not Ready",
		ReasonNewest:       "newest",
		ReasonOldest:       "oldest",
		ReasonName:         "first by name",
	}[r]
}

// Victim is a Machine in the delete order.
type Victim struct {
	Machine *machinev1.Machine
	Reason  Reason
}

// DeleteOrder returns the machines in the order in which set gives them up.
// The order is total, so it depends on neither the order of the input nor the time.
func DeleteOrder(set *machinev1.MachineSet, machines []*machinev1.Machine, nodes Nodes) []Victim {
	policy := policyOf(set)
	victims := make([]Victim, len(machines))
	for i, machine := range machines {
		victims[i] = Victim{Machine: machine, Reason: reasonFor(policy, machine, nodes)}
	}
	slices.SortFunc(victims, func(a, b Victim) int {
		return cmp.Or(
			cmp.Compare(a.Reason, b.Reason),
			compareAge(policy, a.Machine, b.Machine),
			cmp.Compare(a.Machine.Name, b.Machine.Name),
		)
	})
	return victims
}

func reasonFor(policy machinev1.MachineSetDeletePolicy, machine *machinev1.Machine, nodes Nodes) Reason {
	switch {
	case Marked(machine):
		return ReasonMarked
	case Errored(machine):
		return ReasonErrored
	case policy == machinev1.NewestMachineSetDeletePolicy:
		return ReasonNewest
	case policy == machinev1.OldestMachineSetDeletePolicy:
		return ReasonOldest
	case machine.Status.NodeRef == nil:
		return ReasonNoNode
	case !nodes.of(machine).Ready:
		return ReasonNodeNotReady
	default:
		return ReasonName
	}
}

func compareAge(policy machinev1.MachineSetDeletePolicy, a, b *machinev1.Machine) int {
	switch policy {
	case machinev1.OldestMachineSetDeletePolicy:
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	case machinev1.NewestMachineSetDeletePolicy:
		return b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
	default:
		return 0
	}
}

func (nodes Nodes) of(machine *machinev1.Machine) node.Readiness {
	if machine.Status.NodeRef == nil {
		return node.Readiness{}
	}
	return nodes(machine.Status.NodeRef.Name)
}
