package controller

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/util/sets"
)

func namesOf(machines []*machinev1.Machine) []string {
	names := make([]string, len(machines))
	for i, machine := range machines {
		names[i] = machine.Name
	}
	return names
}

// without returns the machines that are not named in unwanted.
func without(machines, unwanted []*machinev1.Machine) []*machinev1.Machine {
	names := sets.New(namesOf(unwanted)...)
	return slices.DeleteFunc(slices.Clone(machines), func(machine *machinev1.Machine) bool { return names.Has(machine.Name) })
}

// withoutNils drops, in place, the entries of writes that failed or were never made.
func withoutNils(machines []*machinev1.Machine) []*machinev1.Machine {
	return slices.DeleteFunc(machines, func(machine *machinev1.Machine) bool { return machine == nil })
}
