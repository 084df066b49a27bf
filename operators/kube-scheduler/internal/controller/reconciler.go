package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

type reconciler struct {
	client  client.Client
	cache   client.Reader
	live    client.Reader
	applier *objectstate.Applier
	events  events.EventRecorder
	// hasMonitors reports whether the cluster serves ServiceMonitors.
	hasMonitors func(context.Context) bool

	handBackDelay time.Duration
	// handBacks holds a handBack for each namespace in the middle of one.
	handBacks sync.Map
}

// pass is one look at one namespace.
type pass struct {
	*reconciler
	namespace string
	now       time.Time
	// owner is the HostedScheduler that is served, or nil. duplicates are the namespace's others.
	owner      *v1alpha1.HostedScheduler
	duplicates []v1alpha1.HostedScheduler
	// deployments are ours, by mode, kept up to date as the pass writes.
	deployments map[v1alpha1.Mode]*appsv1.Deployment
	// inputs is nil without an HCP.
	inputs *hosted.Inputs

	// applied is the owner's scheduler, once its Deployment is written.
	applied   *hosted.Scheduler
	handBack  handBack
	recheckIn time.Duration
}

func newPass(r *reconciler, namespace string) *pass {
	return &pass{reconciler: r, namespace: namespace, now: time.Now(), deployments: map[v1alpha1.Mode]*appsv1.Deployment{}}
}

// Reconcile reads, renders, applies and reports.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	p := newPass(r, request.Namespace)
	if err := p.readOurs(ctx); err != nil {
		return reconcile.Result{}, err
	}
	var retireErr error
	err := p.readInputs(ctx)
	if err == nil {
		err, retireErr = p.write(ctx)
	}
	p.rememberHandBack()
	reportErr := p.report(ctx, err, retireErr)
	if err := errors.Join(condition.Retryable(err, retireErr), reportErr); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: p.recheckIn}, nil
}

func (p *pass) write(ctx context.Context) (deployErr, retireErr error) {
	if p.owner != nil {
		p.applied, deployErr = p.deploy(ctx, p.specForNow())
	}
	// A mode that is on its way out is looked after even while the new one is refused.
	return deployErr, p.retireOtherModes(ctx)
}

func (p *pass) readOurs(ctx context.Context) error {
	var list v1alpha1.HostedSchedulerList
	if err := p.cache.List(ctx, &list, client.InNamespace(p.namespace)); err != nil {
		return fmt.Errorf("listing HostedSchedulers: %w", err)
	}
	if all := modes.InOrder(list.Items); len(all) > 0 {
		p.owner, p.duplicates = &all[0], all[1:]
	}
	for _, mode := range []v1alpha1.Mode{v1alpha1.Secondary, v1alpha1.Takeover} {
		deployment, err := operator.Find[appsv1.Deployment](ctx, p.cache, p.namespace, modes.Name(mode))
		if err != nil {
			return err
		}
		if deployment != nil && modes.IsOurs(deployment) && deployment.DeletionTimestamp == nil {
			p.deployments[mode] = deployment
		}
	}
	return nil
}

// readInputs returns a RefusalError if nothing in the namespace may be written.
func (p *pass) readInputs(ctx context.Context) (err error) {
	if p.inputs, err = hosted.Read(ctx, p.cache, p.namespace); err != nil {
		return err
	}
	plane := p.inputs.ControlPlane
	if plane.DeletionTimestamp != nil {
		return condition.Refuse(v1alpha1.ReasonControlPlaneDeleting, "HostedControlPlane %s is being deleted", plane.Name)
	}
	if paused, remaining := hcp.Paused(plane, p.now); paused {
		p.recheckAfter(remaining)
		return condition.Refuse(v1alpha1.ReasonPaused, "nothing is changed while HostedControlPlane %s has spec.pausedUntil: %s", plane.Name, *plane.Spec.PausedUntil)
	}
	return nil
}

func (p *pass) recheckAfter(delay time.Duration) {
	if p.recheckIn == 0 || delay < p.recheckIn {
		p.recheckIn = delay
	}
}
