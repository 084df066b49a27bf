package planner

import machinev1 "github.com/openshift/api/machine/v1beta1"

// Authority is whether a set is the Machine API's to serve, during OpenShift's migration to Cluster API.
type Authority int

const (
	// Unmigrated is a set that takes no part in the migration. It is served.
	Unmigrated Authority = iota
	// Undeclared is a set whose status.authoritativeAPI must first be copied from its spec.
	Undeclared
	// Active is a set that the Machine API is in charge of. It is served.
	Active
	// Paused is a set that Cluster API is in charge of, or that is changing hands.
	Paused
	// Unrecognized is a set with a value that this release does not know. It is left alone.
	Unrecognized
)

// Served reports whether the set may be scaled.
func (a Authority) Served() bool { return a == Unmigrated || a == Active }

// AuthorityOf judges a set. migrationGate is the MachineAPIMigration feature gate. Even with the gate
// off, a set that says it belongs to Cluster API is not served: both APIs would make its Machines.
func AuthorityOf(set *machinev1.MachineSet, migrationGate bool) Authority {
	switch set.Status.AuthoritativeAPI {
	case "":
		wanted := set.Spec.AuthoritativeAPI // empty where the CRD lacks the field
		if wanted == "" || (!migrationGate && wanted == machinev1.MachineAuthorityMachineAPI) {
			return Unmigrated
		}
		return Undeclared
	case machinev1.MachineAuthorityMachineAPI:
		return Active
	case machinev1.MachineAuthorityClusterAPI, machinev1.MachineAuthorityMigrating:
		return Paused
	default:
		return Unrecognized
	}
}
