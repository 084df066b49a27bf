package controller

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// foreignMonitorRecheck is for the one obstacle that no watch covers: only our own monitors are cached.
const foreignMonitorRecheck = time.Minute

// deploy writes the objects of a spec. It returns them if it got as far as the Deployment.
func (p *pass) deploy(ctx context.Context, spec v1alpha1.HostedSchedulerSpec) (deployed *hosted.Scheduler, err error) {
	rendered, err := hosted.Render(p.inputs, spec, p.owner)
	if err != nil {
		return nil, err
	}
	for _, object := range rendered.Objects() {
		if !p.serves(ctx, object) {
			continue
		}
		// The first failure stops the rest: pods must not mount a ConfigMap that is another's.
		result, err := p.applier.Apply(ctx, object, p.applyOptions()...)
		if err != nil {
			return deployed, p.explain(object, err)
		}
		if deployment, ok := result.Object.(*appsv1.Deployment); ok {
			deployed, p.deployments[modes.ModeOf(spec)] = rendered, deployment
		}
	}
	if rendered.Monitor == nil {
		err = p.remove(ctx, modes.ModeOf(spec), &monitoring.ServiceMonitor{})
	}
	return deployed, err
}

func (p *pass) explain(object client.Object, err error) error {
	switch {
	case objectstate.IsForeign(err):
		if _, isMonitor := object.(*monitoring.ServiceMonitor); isMonitor {
			p.recheckAfter(foreignMonitorRecheck)
		}
		return condition.Refuse(v1alpha1.ReasonNameTaken, "%v", err)
	case apierrors.IsInvalid(err):
		return condition.Refuse(v1alpha1.ReasonInvalidInput, "%v", err)
	}
	return err
}

// undeploy deletes the objects of a mode, the pods before the file that they read.
func (p *pass) undeploy(ctx context.Context, mode v1alpha1.Mode) error {
	// One that has only just reached the cache has not been judged yet.
	if p.deployments[mode] != nil {
		if err := p.remove(ctx, mode, &appsv1.Deployment{}); err != nil {
			return err
		}
		delete(p.deployments, mode)
	}
	var errs []error
	for _, kind := range modes.Companions() {
		errs = append(errs, p.remove(ctx, mode, kind))
	}
	return errors.Join(errs...)
}

// remove deletes a mode's object of one kind, if it exists and is ours.
func (p *pass) remove(ctx context.Context, mode v1alpha1.Mode, object client.Object) error {
	if !p.serves(ctx, object) {
		return nil
	}
	object.SetNamespace(p.namespace)
	object.SetName(modes.Name(mode))
	if _, err := p.applier.Delete(ctx, object, p.applyOptions()...); !objectstate.IsForeign(err) {
		return err
	}
	return nil
}

func (p *pass) serves(ctx context.Context, object client.Object) bool {
	_, isMonitor := object.(*monitoring.ServiceMonitor)
	return !isMonitor || p.hasMonitors(ctx)
}

func (p *pass) applyOptions() []objectstate.Option {
	// Objects that we wrote pass from one HostedScheduler of the namespace to the next.
	options := []objectstate.Option{objectstate.TakeFrom(v1alpha1.GroupVersionKind.GroupKind(), hcp.GroupVersionKind.GroupKind())}
	// The event for its first status says all there is to say of a new scheduler.
	if p.owner != nil && p.owner.Status.Mode != "" {
		options = append(options, objectstate.EventsOn(p.owner))
	}
	return options
}
