package handover

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpenterv1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/guest"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
)

// classes are the node classes inside a hosted cluster.
type classes struct {
	inside *cluster
	items  []karpenterv1.OpenshiftEC2NodeClass
}

func (h *hosted) readClasses(ctx context.Context, config *rest.Config) (*classes, error) {
	inside, err := guest.Connect(ctx, h.Client, h.plane, config)
	if err != nil {
		return nil, err
	}
	found := &classes{inside: &cluster{Client: inside}}
	return found, found.refresh(ctx)
}

func (c *classes) refresh(ctx context.Context) error {
	var list karpenterv1.OpenshiftEC2NodeClassList
	err := c.inside.list(ctx, "its node classes", &list)
	c.items = list.Items
	return err
}

// planAwaitingClasses goes on without the hosted cluster, which may be private, and says so.
func (h *hosted) planAwaitingClasses(ctx context.Context, p *plan, kubeconfig string) error {
	config, err := guest.Load(kubeconfig)
	if err != nil {
		return err
	}
	if found, unreachable := h.readClasses(ctx, config); unreachable != nil {
		p.warn("It cannot be checked that our operator reaches the hosted cluster; --%s gives another way in.", guest.KubeconfigFlag)
		p.causes = append(p.causes, unreachable)
	} else {
		p.steps = slices.Insert(p.steps, 0, h.clearingOldReports(found))
		p.add(waiting("Wait until our operator has reported on each node class", found.checkReported))
	}
	return nil
}

// clearingOldReports keeps the conditions that ours left before a hand-back from passing for new ones.
func (h *hosted) clearingOldReports(c *classes) step {
	eachOutdated := func(ctx context.Context, write func(class *karpenterv1.OpenshiftEC2NodeClass, patch client.Patch) error) error {
		plane, err := h.currentPlane(ctx)
		if err != nil || hcp.ScaledDown(plane, karpenter.OperatorName) {
			return err
		}
		err = c.refresh(ctx)
		for _, class := range c.items {
			if cleared := class.DeepCopy(); meta.RemoveStatusCondition(&cleared.Status.Conditions, karpenterv1.ConditionConfigPublished) {
				err = cmp.Or(err, write(cleared, objectstate.LockedPatch(&class)))
			}
		}
		return err
	}
	return step{
		summary: "Remove the outdated condition " + karpenterv1.ConditionConfigPublished + " from the node classes",
		check: func(ctx context.Context) error {
			return eachOutdated(ctx, func(class *karpenterv1.OpenshiftEC2NodeClass, _ client.Patch) error {
				return pendingf("class %s has it", class.Name)
			})
		},
		change: func(ctx context.Context) error {
			return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
				return eachOutdated(ctx, func(class *karpenterv1.OpenshiftEC2NodeClass, patch client.Patch) error {
					return c.inside.Status().Patch(ctx, class, patch)
				})
			})
		},
	}
}

// checkReported takes a condition that is False too: what holds a class back is no fault of the takeover.
func (c *classes) checkReported(ctx context.Context) error {
	if err := c.refresh(ctx); err != nil {
		return err
	}
	if len(c.items) == 0 {
		return pendingf("our operator has yet to create the default class; see in its log whether it reaches the hosted cluster")
	}
	for _, class := range c.items {
		if condition.Current(class.Status.Conditions, karpenterv1.ConditionConfigPublished, class.Generation) == nil {
			return pendingf("class %s has no condition %s for its present spec", class.Name, karpenterv1.ConditionConfigPublished)
		}
	}
	return nil
}

func (h *hosted) warnOfReplacedNodes(ctx context.Context, p *plan, kubeconfig string) error {
	config, err := guest.Load(kubeconfig)
	if err != nil {
		return err
	}
	if found, unreachable := h.readClasses(ctx, config); unreachable != nil {
		p.warn("NODES MAY BE REPLACED, and without the hosted cluster it cannot be told which; --%s gives another way in.", guest.KubeconfigFlag)
		p.causes = append(p.causes, unreachable)
	} else {
		found.warnOfReplacedNodes(p)
	}
	ours, err := h.oursHere(ctx, installed.Karpenter)
	if !slices.ContainsFunc(ours, (*program).isReady) {
		p.warn("Our operator is not running. If the cluster's configuration has changed since it stopped, nodes of any class are replaced.")
	}
	return err
}

func (c *classes) warnOfReplacedNodes(p *plan) {
	const advice = "To choose the time, first give its NodePools a budget of 0 for the reason Drifted."
	for _, class := range c.items {
		switch safe := meta.FindStatusCondition(class.Status.Conditions, karpenterv1.ConditionSafeToHandBack); {
		case safe != nil && safe.Status == metav1.ConditionFalse:
			p.warn("NODES WILL BE REPLACED in class %s: %s. %s", class.Name, safe.Message, advice)
		case safe == nil || safe.ObservedGeneration != class.Generation:
			p.warn("NODES MAY BE REPLACED in class %s: our operator has not acted on its present spec. %s", class.Name, advice)
		}
	}
}
