package plugin

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/numascheduler/nodecache"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/schedulerconfig"
)

// cycle is the plugin's part of one try to schedule a pod.
type cycle struct {
	nodecache.Request
	// roomComing is set if the pod has preempted already, and waits only for the node's exporter.
	roomComing bool
	// dryRun is set in the copies on which preemption tries out victims.
	dryRun bool
	// removed and added are the pods that the scheduler has taken from the node, or put on it, in thought.
	removed, added []*corev1.Pod
}

const cycleKey = fwk.StateKey(schedulerconfig.PluginName)

func (c *cycle) Clone() fwk.StateData {
	clone := *c
	clone.removed, clone.added = slices.Clone(c.removed), slices.Clone(c.added)
	return &clone
}

// cycle returns the pod's cycle, and begins it if need be: a profile may leave out preFilter.
func (p *Plugin) cycle(ctx context.Context, state fwk.CycleState, pod *corev1.Pod) (*cycle, *fwk.Status) {
	if data, err := state.Read(cycleKey); err == nil {
		if c, ok := data.(*cycle); ok {
			return c, nil
		}
	}
	if err := p.cache.WaitForSync(ctx); err != nil {
		return nil, fwk.AsStatus(err)
	}
	c := &cycle{Pod: pod, Asks: admission.NewPod(pod)}
	if c.Asks.Exclusive() {
		if nominated := p.cache.Begin(c.Request); nominated != "" {
			c.roomComing = p.fitsOnceDeparted(nominated, c.Request)
		}
	}
	state.Write(cycleKey, c)
	return c, nil
}

// PreFilter skips pods to which no kubelet gives anything of their own.
func (p *Plugin) PreFilter(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, _ []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	c, failed := p.cycle(ctx, state, pod)
	if failed == nil && !c.Asks.Exclusive() {
		return nil, fwk.NewStatus(fwk.Skip)
	}
	return nil, failed
}

// Filter passes a node whose kubelet is sure to admit the pod, and a node that has no topology.
func (p *Plugin) Filter(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	c, failed := p.cycle(ctx, state, pod)
	if failed != nil {
		return failed
	}
	if c.dryRun && c.roomComing {
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "the pods that it preempted have ended, and their node has yet to report that")
	}
	answer := p.cache.Ask(node.Node().Name, c.Request, p.whatIf(c))
	if answer.Fits() {
		return nil
	}
	if !c.dryRun {
		rejections.WithLabelValues(string(answer.Verdict)).Inc()
	}
	if p.preempts {
		return fwk.NewStatus(fwk.Unschedulable, answer.Reason)
	}
	return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, answer.Reason)
}

func (p *Plugin) whatIf(c *cycle) ledger.WhatIf {
	var whatIf ledger.WhatIf
	if p.preempts && len(c.removed) > 0 {
		whatIf.Without = uids(c.removed)
	}
	for _, pod := range c.added {
		whatIf.With = append(whatIf.With, admission.NewPod(pod))
	}
	return whatIf
}

// Reserve counts the pod against the zones that it will get, until the node's topology shows it.
func (p *Plugin) Reserve(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodeName string) *fwk.Status {
	c, failed := p.cycle(ctx, state, pod)
	if failed != nil || !c.Asks.Exclusive() {
		return failed
	}
	if err := p.confirmNoneHasLeft(ctx, pod, nodeName); err != nil {
		return fwk.AsStatus(err) // which is tried again after a back-off
	}
	logger := klog.FromContext(ctx)
	answer := p.cache.Reserve(nodeName, c.Request)
	if !answer.Fits() {
		// The node has changed since Filter. Another may still fit, so the pod must not wait for an event.
		p.handle.Activate(logger, map[string]*corev1.Pod{string(pod.UID): pod})
		return fwk.NewStatus(fwk.Unschedulable, answer.Reason)
	}
	logger.V(4).Info("Reserved zones", "pod", klog.KObj(pod), "node", nodeName, "placements", answer.Placements)
	return nil
}

// Unreserve implements fwk.ReservePlugin.
func (p *Plugin) Unreserve(_ context.Context, _ fwk.CycleState, pod *corev1.Pod, _ string) {
	p.cache.Unreserve(pod.UID)
}
