package controller

import (
	"context"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/health"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// adopt makes the set the controller of each matching orphan.
func (p *pass) adopt(ctx context.Context) error {
	orphans := p.plan.Adopt
	if len(orphans) == 0 {
		return nil
	}
	// They may be orphans because the set was deleted, with orphan propagation, since it was read.
	// Adopted again, they would be collected as garbage.
	if err := p.confirmSet(ctx); err != nil {
		return err
	}
	adopted := make([]*machinev1.Machine, len(orphans))
	err := p.inBatches(ctx, actionAdopt, len(orphans), func(ctx context.Context, i int) (err error) {
		adopted[i], err = p.adoptOne(ctx, orphans[i])
		return err
	})
	adopted = withoutNils(adopted)
	p.machines = append(without(p.machines, adopted), adopted...)
	p.announce(ctx, eventAdopted, "matching the selector, with no controller", adopted)
	return err
}

func (p *pass) adoptOne(ctx context.Context, orphan *machinev1.Machine) (*machinev1.Machine, error) {
	machine := orphan.DeepCopy()
	// A reference to the set that is not a controller's gives way; all others stay.
	others := slices.DeleteFunc(machine.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == p.set.UID })
	machine.OwnerReferences = slices.Concat(others, []metav1.OwnerReference{p.set.controllerReference()})

	// The lock makes one set win where two want the Machine.
	switch err := p.Client.Patch(ctx, machine, objectstate.LockedPatch(orphan)); {
	case err == nil:
		return machine, nil
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return nil, errPlanAgain
	default:
		return nil, &scaleError{reason: health.ReasonAdoptFailed, message: fmt.Sprintf(
			"Machine %s matches the selector but cannot be adopted, so the set is not scaled: %v", orphan.Name, err)}
	}
}
