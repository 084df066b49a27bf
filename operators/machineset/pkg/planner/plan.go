// Package planner decides which Machines a MachineSet should adopt, create or delete.
// It is pure: it reads no cluster and no clock, and never changes its arguments.
package planner

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeworks-operators/nodeworks/shared/node"
)

// Nodes returns the readiness of the named Node, or the zero value if there is no such Node.
type Nodes func(name string) node.Readiness

// Plan is what brings a set to its replica count.
type Plan struct {
	Selector labels.Selector
	// Members match the selector, are controlled by the set and are not being deleted.
	Members []*machinev1.Machine
	// Detached are controlled by the set but do not match its selector. They are left alone.
	Detached []*machinev1.Machine

	// Adopt lists the matching Machines without a controller. Create and Delete take them as adopted.
	Adopt  []*machinev1.Machine
	Create int
	// Delete is in order, the first to go first.
	Delete []Victim
}

// Settled reports whether there is nothing to do.
func (p Plan) Settled() bool {
	return len(p.Adopt) == 0 && p.Create == 0 && len(p.Delete) == 0
}

// New plans for set. machines must hold every Machine that the set selects, and may hold any others.
// The only error is that of Validate.
func New(set *machinev1.MachineSet, machines []*machinev1.Machine, nodes Nodes) (Plan, error) {
	selector, err := Validate(set)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Selector: selector}
	for _, machine := range machines {
		switch RelationOf(set, selector, machine) {
		case Member:
			plan.Members = append(plan.Members, machine)
		case Orphan:
			plan.Adopt = append(plan.Adopt, machine)
		case Detached:
			plan.Detached = append(plan.Detached, machine)
		case Unrelated:
		}
	}
	surplus := len(plan.Members) + len(plan.Adopt) - int(*set.Spec.Replicas)
	if surplus > 0 {
		plan.Delete = DeleteOrder(set, slices.Concat(plan.Members, plan.Adopt), nodes)[:surplus]
	} else {
		plan.Create = -surplus
	}
	return plan, nil
}

// Relation is what a Machine is to a set.
type Relation int

// The relations; Plan describes them.
const (
	Unrelated Relation = iota
	Member
	Orphan
	Detached
)

// RelationOf says what machine is to the set with that selector.
func RelationOf(set metav1.Object, selector labels.Selector, machine metav1.Object) Relation {
	if machine.GetNamespace() != set.GetNamespace() || machine.GetDeletionTimestamp() != nil {
		return Unrelated
	}
	controller := metav1.GetControllerOfNoCopy(machine)
	owned := controller != nil && controller.UID == set.GetUID()
	matches := selector.Matches(labels.Set(machine.GetLabels()))
	switch {
	case owned && matches:
		return Member
	case owned:
		return Detached
	case matches && controller == nil:
		return Orphan
	default:
		return Unrelated
	}
}
