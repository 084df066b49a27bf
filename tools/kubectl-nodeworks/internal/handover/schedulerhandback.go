package handover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

func bindSchedulerHandback(flags *pflag.FlagSet) planner {
	delay := flags.Duration("hand-back-delay", modes.HandBackDelay, "With our operator gone, how long HyperShift's scheduler must stay ready before ours is deleted.")
	return perHostedCluster(flags, func(ctx context.Context, h *hosted, p *plan) error {
		if *delay < 0 {
			return errors.New("--hand-back-delay must not be negative")
		}
		h.requireHyperShift(p)
		stock, stockErr := read(ctx, h.cluster, h.stockScheduler())
		served, servedErr := h.servedScheduler(ctx)
		ours, oursErr := h.oursHere(ctx, installed.KubeScheduler)
		left, leftErr := h.takeoverObjects(ctx)
		if err := errors.Join(stockErr, servedErr, oursErr, leftErr); err != nil {
			return err
		}
		if stock == nil {
			p.refuse("HyperShift's scheduler, %s, does not exist", h.describe(h.stockScheduler()))
		}
		p.add(h.switching(scheduler.ComponentName, false)...)
		p.add(waiting("Wait for a ready pod of HyperShift's scheduler", h.checkStockSchedulerOn))
		switch {
		case served == nil:
		case served.Annotations[createdRecord] != "" && served.Generation == 1:
			p.add(h.deleting(served))
		default:
			p.add(editing(h.cluster, "Set mode Secondary in "+h.describe(served), served, setSecondary))
		}
		if slices.ContainsFunc(ours, (*program).isReady) {
			p.add(waiting("Wait until our operator has seen HyperShift's scheduler stay ready, and has removed "+scheduler.TakeoverName, h.checkTakeoverGone).
				warn(leasePassesWarning))
		} else {
			h.planRemovingTakeover(p, left, *delay)
		}
		return nil
	})
}

// planRemovingTakeover does what the operator would have.
func (h *hosted) planRemovingTakeover(p *plan, left []client.Object, delay time.Duration) {
	for _, object := range left {
		deployment, runs := object.(*appsv1.Deployment)
		if !runs {
			p.add(h.deleting(object))
			continue
		}
		p.add(waiting(fmt.Sprintf("Wait until HyperShift's scheduler has stayed ready for %s", delay), h.stockSchedulerStaysOn(delay)),
			h.deleting(object).warn(leasePassesWarning))
		spec, _ := modes.RecordedSpec(deployment)
		for _, profile := range slices.DeleteFunc(spec.Profiles, isDefaultProfile) {
			p.warn("Pods with schedulerName %s stay pending until our operator is back to serve it.", profile.Name)
		}
	}
}

// takeoverObjects returns what is left of mode Takeover, the pods before the file that they read.
func (h *hosted) takeoverObjects(ctx context.Context) ([]client.Object, error) {
	var left []client.Object
	for _, like := range append([]client.Object{&appsv1.Deployment{}}, modes.Companions()...) {
		like.SetNamespace(h.plane.Namespace)
		like.SetName(modes.Name(v1alpha1.Takeover))
		object, err := read(ctx, h.cluster, like)
		if err != nil {
			return nil, err
		}
		if object != nil && modes.IsOurs(object) {
			left = append(left, object)
		}
	}
	return left, nil
}

func (h *hosted) checkTakeoverGone(ctx context.Context) error {
	left, err := h.takeoverObjects(ctx)
	if len(left) > 0 {
		return pendingf("%s is still there", h.describe(left[0]))
	}
	return err
}

func (h *hosted) checkStockSchedulerOn(ctx context.Context) error {
	plane, err := h.currentPlane(ctx)
	if err != nil {
		return err
	}
	stock, err := read(ctx, h.cluster, h.stockScheduler())
	if err == nil && !modes.StockIsOn(stock, plane) {
		return pendingf("%s has no ready pod that is to stay", h.describe(h.stockScheduler()))
	}
	return err
}

// stockSchedulerStaysOn outlasts a scheduler that crashes, which has no readiness probe and so is ready for a moment at each start.
func (h *hosted) stockSchedulerStaysOn(delay time.Duration) func(context.Context) error {
	var since time.Time
	return func(ctx context.Context) error {
		if err := h.checkStockSchedulerOn(ctx); err != nil {
			since = time.Time{}
			return err
		}
		if since.IsZero() {
			since = time.Now()
		}
		if time.Since(since) < delay {
			return pendingf("it has been ready since %s", since.Format(time.TimeOnly))
		}
		return nil
	}
}
