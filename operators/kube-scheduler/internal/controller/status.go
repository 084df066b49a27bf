package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/shared/brief"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

// report writes each HostedScheduler's status, once, and the metrics.
func (p *pass) report(ctx context.Context, deployErr, retireErr error) error {
	var errs []error
	var conditions []metav1.Condition
	if p.owner != nil {
		status := p.owner.Status.DeepCopy()
		mode := modes.ModeOf(p.owner.Spec)
		if p.applied != nil {
			status.Mode, status.Image, status.Profiles, status.IgnoredInputs = mode, p.applied.Image, p.applied.Profiles, p.applied.Ignored
		}
		deployment := p.deployments[cmp.Or(status.Mode, mode)]
		if status.ReadyReplicas = 0; deployment != nil {
			status.ReadyReplicas = deployment.Status.ReadyReplicas
		}
		applied := appliedCondition(cmp.Or(deployErr, retireErr), p.monitorNote(ctx))
		// Available is about the mode asked for: users turn HyperShift's scheduler off on its word.
		conditions = summarize(applied, availableCondition(p.deployments[mode]), handingOverCondition(p.handover()), deployment)
		errs = append(errs, p.writeStatus(ctx, p.owner, status, conditions))
	}
	for i := range p.duplicates {
		applied := appliedCondition(condition.Refuse(v1alpha1.ReasonDuplicate,
			"a hosted cluster has one HostedScheduler, and %s is older; put these profiles in that one", p.owner.Name), "")
		refused := summarize(applied, availableCondition(nil), handingOverCondition("", ""), nil)
		errs = append(errs, p.writeStatus(ctx, &p.duplicates[i], &v1alpha1.HostedSchedulerStatus{Conditions: slices.Clone(p.duplicates[i].Status.Conditions)}, refused))
	}
	p.publishMetrics(conditions)
	return errors.Join(errs...)
}

func (p *pass) monitorNote(ctx context.Context) string {
	switch {
	case p.applied == nil:
	case p.applied.Monitor == nil:
		return "no ServiceMonitor is written, as this release has no certificate for the scheduler"
	case !p.hasMonitors(ctx):
		return "no ServiceMonitor is written, as its CRD is not installed"
	}
	return ""
}

func (p *pass) writeStatus(ctx context.Context, object *v1alpha1.HostedScheduler, status *v1alpha1.HostedSchedulerStatus, conditions []metav1.Condition) error {
	status.ObservedGeneration = object.Generation
	for _, wanted := range conditions {
		wanted.ObservedGeneration = object.Generation
		meta.SetStatusCondition(&status.Conditions, wanted)
	}
	if equality.Semantic.DeepEqual(&object.Status, status) {
		return nil
	}
	updated := object.DeepCopy()
	updated.Status = *status
	err := p.client.Status().Update(ctx, updated)
	if apierrors.IsConflict(err) {
		// The newer version is on its way to the cache, and will start another pass.
		return nil
	} else if err != nil {
		return client.IgnoreNotFound(fmt.Errorf("writing the status of HostedScheduler %s: %w", object.Name, err))
	}
	p.announce(updated, object.Status)
	return nil
}

// announce records an event for what is new in a status.
func (p *pass) announce(object *v1alpha1.HostedScheduler, before v1alpha1.HostedSchedulerStatus) {
	for _, ignored := range object.Status.IgnoredInputs {
		if !slices.Contains(before.IgnoredInputs, ignored) {
			p.events.Eventf(object, nil, corev1.EventTypeWarning, "InputIgnored", "Ignore", "%s", brief.Note(ignored.Field+": "+ignored.Reason))
		}
	}
	headline.Announce(p.events, object, before.Conditions, object.Status.Conditions)
}

var headline = condition.Headline{Type: v1alpha1.ConditionReady, Unremarkable: []string{
	v1alpha1.ReasonAsExpected, v1alpha1.ReasonRollingOut, v1alpha1.ReasonWaitingForPods, v1alpha1.ReasonPaused, v1alpha1.ReasonControlPlaneDeleting,
}}
