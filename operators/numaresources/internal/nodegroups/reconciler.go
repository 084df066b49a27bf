package nodegroups

import (
	"context"
	"errors"
	"fmt"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/stock"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// fromKubeletConfig takes over a ConfigMap that the stock operator gave to a KubeletConfig. Ours
// belong to the resource, because they carry podExcludes whether or not the pool has a KubeletConfig.
var fromKubeletConfig = objectstate.TakeFrom(schema.GroupKind{Group: mcfgv1.GroupName, Kind: "KubeletConfig"})

// Reconciler carries out plans.
type Reconciler struct {
	Planner
	Writer operand.Writer
	Guard  *stock.Guard
	Now    func() time.Time
	// ForwardPoolConditions copies each MachineConfigPool's conditions into the status.
	ForwardPoolConditions bool
}

// pass is the state of one reconciliation.
type pass struct {
	operand.Outcome
	instance *numav1.NUMAResourcesOperator
	// plan is nil if none could be made.
	plan *Plan
	// rolledOut holds the pools whose DaemonSet is as planned on every node.
	rolledOut []*poolPlan
	// survey is nil if the topologies could not be read.
	survey *survey
}

// Reconcile makes one pass over the named resource.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	presence, err := r.Guard.Check(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	instance := &numav1.NUMAResourcesOperator{}
	if presence != nil {
		forgetMetrics(request.Name)
		return reconcile.Result{RequeueAfter: presence.Lapses}, r.Guard.StandBy(ctx, presence, request.Name, instance, &appsv1.DaemonSetList{})
	}
	// Not from the cache: acting on an older spec, even for a moment, could reboot a pool.
	found, err := operand.Find(ctx, r.Live, request.Name, instance)
	switch {
	case err != nil:
		return reconcile.Result{}, err
	case !found && request.Name == numav1.OperatorName:
		forgetMetrics(request.Name)
		return reconcile.Result{}, r.sweepAfterDeletion(ctx)
	case !found, instance.DeletionTimestamp != nil, numav1.PauseReconciliation.In(instance.Annotations):
		forgetMetrics(request.Name)
		return reconcile.Result{}, nil
	}

	p := &pass{instance: instance}
	if p.plan, err = r.Plan(ctx, instance); !p.Fail(err) {
		r.carryOut(ctx, p)
	}
	updated := instance.DeepCopy()
	updated.Status = p.status(r.ForwardPoolConditions)
	publishMetrics(instance.Name, updated.Status.Conditions, p.survey)
	if err := r.Writer.WriteStatus(ctx, instance, updated); err != nil {
		return reconcile.Result{}, errors.Join(p.Retryable(), err)
	}
	r.Writer.Announce(instance, instance.Status.Conditions, updated.Status.Conditions)
	if err := p.Retryable(); err != nil || p.survey == nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: p.survey.validFor}, nil
}

// Preview makes the writes that the resource comes to, through a Writer that only reports them. It leaves out topologies and the status.
func (r *Reconciler) Preview(ctx context.Context, instance *numav1.NUMAResourcesOperator) error {
	plan, err := r.Plan(ctx, instance)
	if err != nil {
		return err
	}
	for _, pool := range plan.pools {
		pool.policyPending = false
	}
	p := &pass{instance: instance, plan: plan}
	if !p.Fail(r.applyShared(ctx, p)) {
		r.applyPools(ctx, p)
	}
	return errors.Join(append(p.Failures, plan.tolerated)...)
}

func (r *Reconciler) carryOut(ctx context.Context, p *pass) {
	if p.Fail(r.applyShared(ctx, p)) {
		return
	}
	r.applyPools(ctx, p)

	topologies, err := r.readTopologies(ctx)
	if !p.Fail(err) {
		p.survey = topologies.survey(p.plan, r.Now())
		p.Fail(r.sweep(ctx, topologies, p.plan))
	}
	if len(p.Waits) == 0 {
		p.Fail(p.plan.tolerated)
	}
}

func (r *Reconciler) applyShared(ctx context.Context, p *pass) error {
	if p.plan.crd != nil {
		if _, err := r.Writer.Objects.Apply(ctx, p.plan.crd, operand.Options(p.instance, objectstate.ClaimUnowned())...); err != nil {
			return err
		}
	}
	return r.Writer.ApplyAll(ctx, p.instance, p.plan.shared)
}

// applyPools also removes the objects of pools that have left the plan.
func (r *Reconciler) applyPools(ctx context.Context, p *pass) {
	for _, pool := range p.plan.pools {
		if pool.wait != "" {
			p.Waits = append(p.Waits, operand.Wait{Reason: numav1.ReasonPoolUpdating, Message: pool.wait})
		}
	}
	for _, pool := range p.plan.pools {
		if err := r.applyPool(ctx, p, pool); err != nil {
			p.Fail(fmt.Errorf("pool %s: %w", pool.Name, err))
		}
	}
	p.Fail(r.prune(ctx, p))
}

func (r *Reconciler) applyPool(ctx context.Context, p *pass, pool *poolPlan) error {
	for _, object := range pool.objects() {
		if object == client.Object(pool.daemonSet) && pool.policyPending {
			continue
		}
		options := operand.Options(p.instance, fromKubeletConfig)
		if object == client.Object(pool.machineConfig) {
			// Whoever wrote the policy, it defines the same type, and any other byte would reboot the pool.
			options = append(options, objectstate.CreateOnly(objectstate.Path{"spec"}))
		}
		result, err := r.Writer.Objects.Apply(ctx, object, options...)
		if apierrors.IsInvalid(err) {
			return condition.Refuse(numav1.ReasonInvalidNodeGroups, "%v", err)
		}
		if err != nil {
			return err
		}
		if stored, ok := result.Object.(*appsv1.DaemonSet); ok {
			p.observe(pool, stored)
		}
	}
	return pool.problem
}

// observe judges a rollout. The counts mean nothing until the DaemonSet controller has seen the present spec.
func (p *pass) observe(pool *poolPlan, daemonSet *appsv1.DaemonSet) {
	status := daemonSet.Status
	if status.ObservedGeneration >= daemonSet.Generation &&
		status.UpdatedNumberScheduled >= status.DesiredNumberScheduled && status.NumberReady >= status.DesiredNumberScheduled {
		p.rolledOut = append(p.rolledOut, pool)
		return
	}
	p.Waits = append(p.Waits, operand.Wait{
		Reason: numav1.ReasonDaemonSetUpdating, Message: fmt.Sprintf("DaemonSet %s/%s is updating", daemonSet.Namespace, daemonSet.Name),
	})
}

func (r *Reconciler) prune(ctx context.Context, p *pass) error {
	var keep []client.Object
	for _, pool := range p.plan.pools {
		keep = append(keep, pool.daemonSet, &corev1.ConfigMap{Namespace: p.plan.namespace, Name: pool.daemonSet.Name})
	}
	options := operand.Options(p.instance, fromKubeletConfig)
	configMaps, labelled := []client.Object{&corev1.ConfigMap{}}, map[string]string{rte.InstanceLabel: p.instance.Name}
	var errs []error
	for _, scope := range []objectstate.Scope{
		{Kinds: []client.Object{&appsv1.DaemonSet{}}, Owner: p.instance},
		{Kinds: configMaps, Labels: labelled, Owner: p.instance},
		{Kinds: configMaps, Labels: labelled}, // The stock operator's have no owner on HyperShift.
	} {
		_, err := r.Writer.Objects.Prune(ctx, scope, keep, options...)
		errs = append(errs, err)
	}
	for _, config := range p.plan.withdrawn {
		_, err := r.Writer.Objects.Delete(ctx, config, options...)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
