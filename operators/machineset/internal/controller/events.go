package controller

import (
	"context"
	"fmt"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/health"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/shared/brief"
)

// machineEvent is a kind of event that names Machines.
type machineEvent struct{ eventType, reason, action, headline string }

var (
	eventAdopted     = machineEvent{corev1.EventTypeNormal, "MachinesAdopted", "Adopt", "Adopted Machines"}
	eventCreated     = machineEvent{corev1.EventTypeNormal, "MachinesCreated", "Create", "Created Machines"}
	eventDeleted     = machineEvent{corev1.EventTypeNormal, "MachinesDeleted", "Delete", "Deleted Machines"}
	eventNotSelected = machineEvent{corev1.EventTypeWarning, health.ReasonNotSelected, "Create", "New Machines are not in the set"}
	eventEmptyMark   = machineEvent{corev1.EventTypeWarning, "EmptyDeleteMark", "Inspect", "Machines are not marked for deletion"}
)

// announce names the machines in the log and in events on the set, as many to an event as fit:
// one each would double the writes of a scale-up.
func (p *pass) announce(ctx context.Context, kind machineEvent, why string, machines []*machinev1.Machine) {
	const separator = ", "
	lead := fmt.Sprintf("%s (%s): ", kind.headline, why)
	for len(machines) > 0 {
		fit, size := 1, len(lead)+len(machines[0].Name)
		for fit < len(machines) && size+len(separator)+len(machines[fit].Name) <= brief.MaxNote {
			size += len(separator) + len(machines[fit].Name)
			fit++
		}
		names := namesOf(machines[:fit])
		log.FromContext(ctx).Info(kind.headline, "why", why, "machines", names)
		// The recorder folds events that differ only in their text into one; the related object keeps them apart.
		p.events.Eventf(p.set.MachineSet, machines[0], kind.eventType, kind.reason, kind.action, "%s", lead+strings.Join(names, separator))
		machines = machines[fit:]
	}
}

// announceError records the one event that stock has.
func (p *pass) announceError(err error) {
	if !p.options.ObserveOnly {
		p.events.Eventf(p.set.MachineSet, nil, corev1.EventTypeWarning, "ReconcileError", "Reconcile", "%s", brief.Note(err.Error()))
	}
}

// warnOfEmptyMarks warns once of each member that its user probably believes to be marked.
func (p *pass) warnOfEmptyMarks(ctx context.Context) {
	current := sets.New[types.UID]()
	var fresh []*machinev1.Machine
	for _, machine := range p.plan.Members {
		if !planner.HasEmptyMark(machine) {
			continue
		}
		current.Insert(machine.UID)
		if !p.memory.warnedEmptyMarks.Has(machine.UID) {
			fresh = append(fresh, machine)
		}
	}
	p.memory.warnedEmptyMarks = current
	p.announce(ctx, eventEmptyMark, "the delete annotation is empty; set "+planner.DeleteAnnotation+"=true", fresh)
}
