package controller

import (
	"context"
	"errors"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
)

var (
	// errSetGone ends a pass whose set is deleted, being deleted or replaced.
	errSetGone = errors.New("the set is gone")
	// errPlanAgain ends a pass that found the cluster changed under it, or used up its turn. It is no failure.
	errPlanAgain = errors.New("the plan is out of date")
)

// planAgainAfter keeps a set that loses every race from spinning.
const planAgainAfter = 10 * time.Millisecond

// pass is one look at one set.
type pass struct {
	*Reconciler
	memory  *memory
	started time.Time

	set      machineSet
	machines []*machinev1.Machine
	nodes    planner.Nodes

	// What assess makes of the above. plan is empty unless the set is served and valid.
	authority planner.Authority
	invalid   error
	plan      planner.Plan

	// hasDetached comes from the cache: a list by selector cannot show it.
	hasDetached bool
	wakeAt      time.Time
}

// Reconcile makes one pass over a set.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cached, err := readSet(ctx, r.Client, request.NamespacedName)
	if apierrors.IsNotFound(err) || (err == nil && cached.DeletionTimestamp != nil) {
		r.memories.forget(request.NamespacedName)
		forgetMetrics(request.NamespacedName)
		return reconcile.Result{}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	p := &pass{Reconciler: r, memory: r.memories.of(cached), started: r.clock.Now()}
	p.set = p.memory.newer(cached)

	switch err := p.run(ctx); {
	case errors.Is(err, errSetGone) || ctx.Err() != nil:
		return reconcile.Result{}, nil //nolint:nilerr // Neither a deleted set nor a shutdown is a failure.
	case errors.Is(err, errPlanAgain):
		return reconcile.Result{RequeueAfter: planAgainAfter}, nil
	case err != nil:
		p.announceError(err)
		return reconcile.Result{}, err
	case p.wakeAt.IsZero():
		return reconcile.Result{}, nil
	default:
		// A Node is available only strictly after its instant.
		return reconcile.Result{RequeueAfter: max(p.wakeAt.Sub(r.clock.Now()), 0) + time.Millisecond}, nil
	}
}

func (p *pass) run(ctx context.Context) error {
	if err := p.viewCache(ctx); err != nil {
		return err
	}
	if !p.plan.Settled() {
		if err := p.viewLive(ctx); err != nil {
			return err
		}
	}
	if p.options.ObserveOnly {
		p.observe(ctx)
		return nil
	}
	p.warnOfEmptyMarks(ctx)
	scaleErr := p.scale(ctx)
	if errors.Is(scaleErr, errSetGone) {
		return scaleErr
	}
	statusErr := p.writeStatus(ctx)
	if scaleErr == nil || (errors.Is(scaleErr, errPlanAgain) && statusErr != nil) {
		return statusErr
	}
	return scaleErr
}

func (p *pass) viewCache(ctx context.Context) error {
	machines, err := p.cachedMachines(ctx, p.set)
	if err != nil {
		return err
	}
	err = p.view(ctx, machines)
	p.hasDetached = len(p.plan.Detached) > 0
	return err
}

// viewLive reads the set and then its Machines from the API server. The order matters: see the package comment.
func (p *pass) viewLive(ctx context.Context) (err error) {
	if p.set, err = p.readLiveSet(ctx); err != nil {
		return err
	}
	if p.assess(); p.plan.Selector == nil {
		return nil
	}
	machines, err := listMachines(ctx, p.live, client.InNamespace(p.set.Namespace), client.MatchingLabelsSelector{Selector: p.plan.Selector})
	if err != nil {
		return err
	}
	return p.view(ctx, machines)
}

func (p *pass) view(ctx context.Context, machines []*machinev1.Machine) (err error) {
	if p.nodes, err = p.cachedNodes(ctx, machines); err != nil {
		return err
	}
	p.machines = machines
	p.assess()
	return nil
}

func (p *pass) assess() {
	p.authority = planner.AuthorityOf(p.set.MachineSet, p.options.MigrationGate)
	p.plan, p.invalid = planner.Plan{}, nil
	if p.authority.Served() {
		p.plan, p.invalid = planner.New(p.set.MachineSet, p.machines, p.nodes)
	}
}

func (p *pass) readLiveSet(ctx context.Context) (machineSet, error) {
	live, err := readSet(ctx, p.live, p.set.key())
	if apierrors.IsNotFound(err) || (err == nil && (live.UID != p.set.UID || live.DeletionTimestamp != nil)) {
		return p.set, errSetGone
	}
	if err != nil {
		return p.set, err
	}
	p.memory.newest = live
	return live, nil
}

// confirmSet fails unless the set still asks for what this pass is doing.
func (p *pass) confirmSet(ctx context.Context) error {
	live, err := p.readLiveSet(ctx)
	if err != nil {
		return err
	}
	if live.Generation != p.set.Generation || live.Status.AuthoritativeAPI != p.set.Status.AuthoritativeAPI {
		return errPlanAgain
	}
	p.set = live
	return nil
}

// wake asks for another pass at the latest at the given time. The zero time asks for nothing.
func (p *pass) wake(at time.Time) {
	if !at.IsZero() && (p.wakeAt.IsZero() || at.Before(p.wakeAt)) {
		p.wakeAt = at
	}
}
