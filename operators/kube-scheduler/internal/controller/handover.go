package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// handBack is all that is remembered of the way back from Takeover. Losing it only lengthens the wait.
type handBack struct {
	stockReadySince time.Time
	// warned is set once an event has said that a scheduler is left without a HostedScheduler.
	warned bool
}

// retireOtherModes removes the scheduler of the mode not asked for, but only once others serve all that it does.
func (p *pass) retireOtherModes(ctx context.Context) error {
	if p.owner != nil && modes.ModeOf(p.owner.Spec) == v1alpha1.Takeover {
		return p.retire(ctx, v1alpha1.Secondary, modes.StockIsOff(p.inputs.Stock) && p.ownerIsServed())
	}
	// A Secondary without its HostedScheduler is the garbage collector's.
	replaced := p.deployments[v1alpha1.Takeover] != nil && p.stockHasSettled() && (p.owner == nil || p.ownerIsServed())
	var err error
	if replaced {
		replaced, err = p.stockIsStillOn(ctx)
	}
	return errors.Join(err, p.retire(ctx, v1alpha1.Takeover, replaced))
}

// stockIsStillOn asks the API server: on the word of a late watch, the cluster's only scheduler would be removed.
func (p *pass) stockIsStillOn(ctx context.Context) (bool, error) {
	plane, err := hcp.GetHCP(ctx, p.live, p.namespace)
	if err != nil {
		return false, err
	}
	stock, err := operator.Find[appsv1.Deployment](ctx, p.live, p.namespace, scheduler.ComponentName)
	return modes.StockIsOn(stock, plane), err
}

func (p *pass) retire(ctx context.Context, mode v1alpha1.Mode, replaced bool) error {
	if replaced || p.deployments[mode] == nil {
		return p.undeploy(ctx, mode)
	}
	spec, err := hosted.RecordedSpec(p.deployments[mode])
	if err != nil {
		return err
	}
	if mode == v1alpha1.Takeover && p.ownerIsServed() {
		// The two modes hold different Leases, so a name that both served would have two leaders.
		spec.Profiles = slices.DeleteFunc(spec.Profiles, func(profile v1alpha1.Profile) bool { return hasProfile(p.applied.Profiles, profile.Name) })
	}
	_, err = p.deploy(ctx, spec)
	return err
}

// specForNow returns the owner's spec, less the names that a Takeover must leave to the Secondary until that is gone.
func (p *pass) specForNow() v1alpha1.HostedSchedulerSpec {
	spec := *p.owner.Spec.DeepCopy()
	if modes.ModeOf(spec) == v1alpha1.Takeover {
		served := p.secondaryProfiles()
		spec.Profiles = slices.DeleteFunc(spec.Profiles, func(profile v1alpha1.Profile) bool { return hasProfile(served, profile.Name) })
	}
	return spec
}

func (p *pass) secondaryProfiles() []v1alpha1.Profile {
	secondary := p.deployments[v1alpha1.Secondary]
	if secondary == nil {
		return nil
	}
	recorded, err := hosted.RecordedSpec(secondary)
	if err != nil {
		return nil // retire reports it
	}
	return hosted.Profiles(recorded, "")
}

func hasProfile(profiles []v1alpha1.Profile, name string) bool {
	return slices.ContainsFunc(profiles, func(profile v1alpha1.Profile) bool { return profile.Name == name })
}

// ownerIsServed reports whether a pod is ready and none runs an older spec.
func (p *pass) ownerIsServed() bool {
	if p.applied == nil {
		return false
	}
	deployment := p.deployments[modes.ModeOf(p.owner.Spec)]
	return modes.HasReadyPods(deployment) && deployment.Status.UpdatedReplicas == deployment.Status.Replicas
}

// stockHasSettled reports whether HyperShift's scheduler has stayed ready for the hand-back delay.
// It has no readiness probe, so even one that crashes on every start is ready for a moment each time.
func (p *pass) stockHasSettled() bool {
	if !modes.StockIsOn(p.inputs.Stock, p.inputs.ControlPlane) {
		return false
	}
	if p.handBack.stockReadySince = p.recallHandBack().stockReadySince; p.handBack.stockReadySince.IsZero() {
		p.handBack.stockReadySince = p.now
	}
	remaining := p.handBackDelay - p.now.Sub(p.handBack.stockReadySince)
	if remaining > 0 {
		p.recheckAfter(remaining)
	}
	return remaining <= 0
}

func (p *pass) recallHandBack() handBack {
	stored, _ := p.handBacks.Load(p.namespace)
	known, _ := stored.(handBack)
	return known
}

// rememberHandBack also warns, once, of a scheduler that has no status left to say why it still runs.
func (p *pass) rememberHandBack() {
	if left := p.deployments[v1alpha1.Takeover]; left != nil && p.owner == nil && p.inputs != nil && p.inputs.ControlPlane.DeletionTimestamp == nil {
		if reason, message := p.handover(); !p.recallHandBack().warned {
			p.events.Eventf(left, nil, corev1.EventTypeWarning, reason, "HandBack", "%s", message)
		}
		p.handBack.warned = true
	}
	if p.handBack == (handBack{}) {
		p.handBacks.Delete(p.namespace)
	} else {
		p.handBacks.Store(p.namespace, p.handBack)
	}
}

// handover says what a change of mode is waiting for. The reason is empty if none is under way.
func (p *pass) handover() (reason, message string) {
	takingOver := p.owner != nil && modes.ModeOf(p.owner.Spec) == v1alpha1.Takeover
	switch {
	case p.inputs == nil:
	case takingOver && !modes.StockIsOff(p.inputs.Stock):
		return v1alpha1.ReasonWaitingForScaleDown, p.scaleDownAdvice()
	case takingOver && p.deployments[v1alpha1.Secondary] != nil:
		return v1alpha1.ReasonWaitingForPods, stillRuns(v1alpha1.Secondary, hosted.TakeoverName+" is ready")
	case takingOver || p.deployments[v1alpha1.Takeover] == nil:
	case hcp.ScaledDown(p.inputs.ControlPlane, scheduler.ComponentName):
		return v1alpha1.ReasonWaitingForHyperShift, stillRuns(v1alpha1.Takeover, "HyperShift's scheduler is back") +
			fmt.Sprintf("; remove %s from %s", scheduler.ComponentName, hosted.ScaleDownSwitch(p.inputs.ControlPlane))
	case modes.StockIsOn(p.inputs.Stock, p.inputs.ControlPlane) && p.owner != nil && !p.ownerIsServed():
		return v1alpha1.ReasonWaitingForPods, stillRuns(v1alpha1.Takeover, hosted.SecondaryName+" is ready")
	default:
		return v1alpha1.ReasonWaitingForHyperShift, stillRuns(v1alpha1.Takeover,
			fmt.Sprintf("HyperShift's Deployment %s has had ready pods for %s", scheduler.ComponentName, p.handBackDelay))
	}
	return "", ""
}

func stillRuns(mode v1alpha1.Mode, until string) string {
	return fmt.Sprintf("Deployment %s keeps scheduling until %s", modes.Name(mode), until)
}

func (p *pass) scaleDownAdvice() string {
	if hcp.ScaledDown(p.inputs.ControlPlane, scheduler.ComponentName) {
		return "HyperShift has yet to stop the pods of its Deployment " + scheduler.ComponentName
	}
	advice := fmt.Sprintf("HyperShift's scheduler still runs; once the condition Available is True, add %s to %s (a comma list without spaces)",
		scheduler.ComponentName, hosted.ScaleDownSwitch(p.inputs.ControlPlane))
	if ending := p.namesEndingWithSecondary(); len(ending) > 0 {
		advice += fmt.Sprintf("; from then on nothing serves %v, unless listed in spec.profiles", ending)
	}
	return advice
}

func (p *pass) namesEndingWithSecondary() []string {
	var names []string
	for _, profile := range p.secondaryProfiles() {
		if !hasProfile(p.owner.Spec.Profiles, profile.Name) {
			names = append(names, profile.Name)
		}
	}
	return names
}
