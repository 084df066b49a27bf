package handover

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

const (
	// createdRecord marks a HostedScheduler that a takeover made, and a hand-back therefore deletes.
	createdRecord = recordPrefix + "created"
	// defaultProfileRecord holds, as JSON, the profile default-scheduler, which mode Secondary may not list.
	defaultProfileRecord = recordPrefix + "default-profile"
)

const leasePassesWarning = "New pods may wait up to a minute while the Lease passes to the other scheduler."

func bindSchedulerTakeover(flags *pflag.FlagSet) planner {
	return perHostedCluster(flags, planSchedulerTakeover)
}

func planSchedulerTakeover(ctx context.Context, h *hosted, p *plan) error {
	h.requireHyperShift(p)
	if err := h.requireOursHere(ctx, p, installed.KubeScheduler); err != nil {
		return err
	}
	stock, err := read(ctx, h.cluster, h.stockScheduler())
	if err != nil {
		return err
	}
	if stock == nil {
		p.refuse("HyperShift has yet to write %s, from which ours takes its image", h.describe(h.stockScheduler()))
	}
	served, err := h.servedScheduler(ctx)
	if err != nil {
		return err
	}
	if served == nil {
		served = &v1alpha1.HostedScheduler{ObjectMeta: named(h.plane.Namespace, "cluster"), Spec: v1alpha1.HostedSchedulerSpec{Mode: v1alpha1.Takeover}}
		metav1.SetMetaDataAnnotation(&served.ObjectMeta, createdRecord, "true")
		p.add(h.creating("Create "+h.describe(served)+" with mode Takeover", served))
	} else {
		p.add(editing(h.cluster, "Set mode Takeover in "+h.describe(served)+", keeping the profiles that it serves", served, setTakeover))
	}
	p.add(waiting("Wait until our scheduler stands by on HyperShift's Lease", h.hasCondition(served, v1alpha1.ConditionAvailable)))
	for _, s := range h.switching(scheduler.ComponentName, true) {
		p.add(s.warn("%s From then on HyperShift reports the cluster healthy even if ours is down: alert on nodeworks_hosted_scheduler_ready_pods.", leasePassesWarning))
	}
	p.add(waiting("Wait until HyperShift's scheduler has stopped", h.checkStockSchedulerOff),
		waiting("Wait until "+h.describe(served)+" is Ready", h.hasCondition(served, v1alpha1.ConditionReady)))
	return nil
}

func (h *hosted) stockScheduler() *appsv1.Deployment {
	return deploymentNamed(h.plane.Namespace, scheduler.ComponentName)
}

// servedScheduler returns the namespace's HostedScheduler that the operator serves, or nil.
func (h *hosted) servedScheduler(ctx context.Context) (*v1alpha1.HostedScheduler, error) {
	var all v1alpha1.HostedSchedulerList
	err := h.list(ctx, "HostedSchedulers", &all, client.InNamespace(h.plane.Namespace))
	if ordered := modes.InOrder(all.Items); len(ordered) > 0 {
		return &ordered[0], nil
	}
	return nil, err
}

func (h *hosted) checkStockSchedulerOff(ctx context.Context) error {
	plane, err := h.currentPlane(ctx)
	if err != nil {
		return err
	}
	stock, err := read(ctx, h.cluster, h.stockScheduler())
	if err == nil && (!hcp.ScaledDown(plane, scheduler.ComponentName) || !modes.StockIsOff(stock)) {
		return pendingf("HyperShift has yet to stop %s", h.describe(h.stockScheduler()))
	}
	return err
}

// hasCondition gives up at once on a spec that the operator refuses.
func (h *hosted) hasCondition(like *v1alpha1.HostedScheduler, kind string) func(context.Context) error {
	return func(ctx context.Context) error {
		object, err := read(ctx, h.cluster, like)
		if err != nil {
			return err
		}
		if object == nil || modes.ModeOf(object.Spec) != v1alpha1.Takeover {
			return stuckf("%s no longer asks for mode Takeover", h.describe(like))
		}
		if applied := condition.Current(object.Status.Conditions, v1alpha1.ConditionApplied, object.Generation); applied != nil &&
			(applied.Reason == v1alpha1.ReasonInvalidInput || applied.Reason == v1alpha1.ReasonNameTaken) {
			return stuckf("%s is refused, %s: %s", h.describe(like), applied.Reason, applied.Message)
		}
		return h.checkCondition(object, object.Status.Conditions, kind)
	}
}

func isDefaultProfile(profile v1alpha1.Profile) bool {
	return profile.Name == corev1.DefaultSchedulerName
}

func setTakeover(object *v1alpha1.HostedScheduler) error {
	if modes.ModeOf(object.Spec) == v1alpha1.Takeover {
		return nil
	}
	object.Spec.Mode = v1alpha1.Takeover
	if len(object.Spec.Profiles) == 0 {
		// Only mode Secondary serves this name unasked, and pods may use it.
		object.Spec.Profiles = []v1alpha1.Profile{{Name: scheduler.SecondaryName}}
	}
	if record, recorded := object.Annotations[defaultProfileRecord]; recorded {
		var profile v1alpha1.Profile
		if err := json.Unmarshal([]byte(record), &profile); err != nil {
			return fmt.Errorf("annotation %s: %w", defaultProfileRecord, err)
		}
		object.Spec.Profiles = slices.Insert(object.Spec.Profiles, 0, profile)
		delete(object.Annotations, defaultProfileRecord)
	}
	return nil
}

func setSecondary(object *v1alpha1.HostedScheduler) error {
	if modes.ModeOf(object.Spec) == v1alpha1.Secondary {
		return nil
	}
	object.Spec.Mode = v1alpha1.Secondary
	delete(object.Annotations, createdRecord)
	if i := slices.IndexFunc(object.Spec.Profiles, isDefaultProfile); i >= 0 {
		record, err := json.Marshal(object.Spec.Profiles[i])
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, defaultProfileRecord, string(record))
		object.Spec.Profiles = slices.Delete(object.Spec.Profiles, i, i+1)
	}
	return nil
}
