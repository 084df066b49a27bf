package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/health"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
)

// delete removes the surplus Machines.
func (p *pass) delete(ctx context.Context) error {
	victims := p.victims()
	if len(victims) == 0 {
		return nil
	}
	type outcome struct{ deleted, gone, unconfirmed bool }
	outcomes := make([]outcome, len(victims))
	err := p.inBatches(ctx, actionDelete, len(victims), func(ctx context.Context, i int) error {
		machine := victims[i].Machine
		// The version guards a Machine that was unmarked or detached since it was listed; the UID, a reused name.
		err := p.Client.Delete(ctx, machine.DeepCopy(), client.Preconditions{UID: &machine.UID, ResourceVersion: &machine.ResourceVersion})
		switch {
		case err == nil || apierrors.IsNotFound(err):
			outcomes[i] = outcome{gone: true, deleted: err == nil}
			return nil
		case apierrors.IsConflict(err):
			return errPlanAgain
		default:
			outcomes[i].unconfirmed = !wasRefused(err)
			return &scaleError{reason: health.ReasonDeleteFailed, message: fmt.Sprintf("Machine %s cannot be deleted: %v", machine.Name, err)}
		}
	})

	var gone []*machinev1.Machine
	deleted := map[planner.Reason][]*machinev1.Machine{}
	for i, victim := range victims {
		if outcomes[i].gone {
			gone = append(gone, victim.Machine)
		}
		if outcomes[i].deleted {
			deleted[victim.Reason] = append(deleted[victim.Reason], victim.Machine)
		}
		if outcomes[i].unconfirmed {
			p.memory.unconfirmedVictims = p.memory.unconfirmedVictims.Union(sets.New(victim.Machine.UID))
		}
	}
	p.machines = without(p.machines, gone)
	for _, reason := range slices.Sorted(maps.Keys(deleted)) {
		p.announce(ctx, eventDeleted, fmt.Sprintf("%s; the set wants %d", reason, *p.set.Spec.Replicas), deleted[reason])
	}
	return err
}

// victims is the plan's, except that a delete that may yet take effect is finished first.
// Choosing another Machine in its place could cost both.
func (p *pass) victims() []planner.Victim {
	if len(p.plan.Delete) == 0 || len(p.memory.unconfirmedVictims) == 0 {
		return p.plan.Delete
	}
	var unconfirmed, others []planner.Victim
	for _, victim := range planner.DeleteOrder(p.set.MachineSet, p.plan.Members, p.nodes) {
		if p.memory.unconfirmedVictims.Has(victim.Machine.UID) {
			unconfirmed = append(unconfirmed, victim)
		} else {
			others = append(others, victim)
		}
	}
	return append(unconfirmed, others...)[:len(p.plan.Delete)]
}

// wasRefused reports whether the API server answered that it did not carry out the request.
func wasRefused(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && status.ErrStatus.Code < http.StatusInternalServerError
}
