package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/health"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
)

// create makes the missing Machines.
func (p *pass) create(ctx context.Context) error {
	if p.plan.Create == 0 {
		return nil
	}
	why := fmt.Sprintf("the set had %d of %d", len(p.plan.Members), *p.set.Spec.Replicas)
	wanted, unconfirmed := p.nameNewMachines()

	// A detached Machine may be one that admission changed before this process started. Each further one
	// would be a real instance that no set counts, so try admission with a dry run first.
	rehearsed := p.memory.admissionSuspect || p.hasDetached
	if rehearsed {
		if _, err := p.createOne(ctx, wanted[0], true); err != nil && !errors.Is(err, errPlanAgain) {
			return err
		}
	}

	created := make([]*machinev1.Machine, len(wanted))
	err := p.inBatches(ctx, actionCreate, len(wanted), func(ctx context.Context, i int) (err error) {
		created[i], err = p.createOne(ctx, wanted[i], false)
		unconfirmed[i] = created[i] == nil && !errors.Is(err, errPlanAgain)
		return err
	})

	p.memory.unconfirmedNames = nil
	for i, name := range wanted {
		if unconfirmed[i] {
			p.memory.unconfirmedNames = append(p.memory.unconfirmedNames, name)
		}
	}
	created = withoutNils(created)
	p.machines = append(p.machines, created...)
	p.announce(ctx, eventCreated, why, created)

	if strays := slices.DeleteFunc(created, p.isMember); len(strays) > 0 {
		p.memory.admissionSuspect = true
		p.announce(ctx, eventNotSelected, "admission changed them; delete or relabel them by hand", strays)
		return p.notSelected(strays[0], rehearsed)
	}
	if err == nil {
		p.memory.admissionSuspect = false
	}
	return err
}

// nameNewMachines picks the names here, not on the server, so that a create can be sent twice and still
// make one Machine. Names that may yet be stored come first, and are flagged as unconfirmed.
func (p *pass) nameNewMachines() (wanted []string, unconfirmed []bool) {
	taken := sets.New(namesOf(p.machines)...)
	unconfirmed = make([]bool, p.plan.Create)
	for earlier := p.memory.unconfirmedNames; len(wanted) < p.plan.Create; {
		var name string
		reused := len(earlier) > 0
		if reused {
			name, earlier = earlier[0], earlier[1:]
		} else {
			name = names.SimpleNameGenerator.GenerateName(p.set.machinePrefix())
		}
		if !taken.Has(name) {
			taken.Insert(name)
			unconfirmed[len(wanted)] = reused
			wanted = append(wanted, name)
		}
	}
	return wanted, unconfirmed
}

// createOne returns the Machine if it was stored, even with an error.
func (p *pass) createOne(ctx context.Context, name string, dryRun bool) (*machinev1.Machine, error) {
	machine, err := p.poster.post(ctx, p.set.newMachine(name), dryRun)
	if apierrors.IsAlreadyExists(err) {
		return nil, errPlanAgain
	}
	if err != nil {
		cause := strings.ReplaceAll(err.Error(), name, p.set.machinePrefix()+"*")
		return nil, &scaleError{reason: health.ReasonCreateFailed, message: "A Machine cannot be created: " + cause}
	}
	if !p.isMember(machine) {
		return machine, p.notSelected(machine, false)
	}
	return machine, nil
}

// isMember also holds for a Machine that the next pass will adopt.
func (p *pass) isMember(machine *machinev1.Machine) bool {
	relation := planner.RelationOf(p.set.MachineSet, p.plan.Selector, machine)
	return relation == planner.Member || relation == planner.Orphan
}

// notSelected explains a new Machine that is no member. If a dry run did not show that, none can tell when it is over.
func (p *pass) notSelected(machine *machinev1.Machine, despiteDryRun bool) *scaleError {
	problem := "gives new Machines another controller"
	requirements, _ := p.plan.Selector.Requirements()
	for _, requirement := range requirements {
		if !requirement.Matches(labels.Set(machine.Labels)) {
			problem = fmt.Sprintf("changes the labels of new Machines so that they do not match %q", requirement.String())
			break
		}
	}
	resumes := "Scaling up resumes when a dry run shows that it has stopped."
	if despiteDryRun {
		resumes = "Dry runs do not show this, so scaling up resumes only when the set's spec changes."
	}
	return &scaleError{
		reason:  health.ReasonNotSelected,
		message: fmt.Sprintf("An admission webhook or policy %s. %s", problem, resumes),
		final:   despiteDryRun,
	}
}
