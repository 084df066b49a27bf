package plugin

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/numascheduler/nodecache"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
)

// The default preemption takes all pods of lower priority from a node, and puts back each that still
// lets Filter pass. So it evicts just the pods whose zones are needed, once Filter knows which are out.

// PreFilterExtensions implements fwk.PreFilterPlugin.
func (p *Plugin) PreFilterExtensions() fwk.PreFilterExtensions { return p }

// RemovePod takes a possible victim from the node.
func (p *Plugin) RemovePod(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, victim fwk.PodInfo, _ fwk.NodeInfo) *fwk.Status {
	c, failed := p.cycle(ctx, state, pod)
	if failed == nil {
		c.dryRun = true
		c.removed = append(c.removed, victim.GetPod())
	}
	return failed
}

// AddPod puts a possible victim back, or adds a pod that is nominated for the node.
func (p *Plugin) AddPod(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, other fwk.PodInfo, _ fwk.NodeInfo) *fwk.Status {
	c, failed := p.cycle(ctx, state, pod)
	if failed != nil {
		return failed
	}
	if i := slices.IndexFunc(c.removed, func(removed *corev1.Pod) bool { return removed.UID == other.GetPod().UID }); i >= 0 {
		c.removed = slices.Delete(c.removed, i, i+1)
	} else {
		c.added = append(c.added, other.GetPod())
	}
	return nil
}

// fitsOnceDeparted reports whether a pod needs no more than that a node's report catches up with the pods that have left.
// The default preemption waits for victims only while they exist, and would now evict others.
func (p *Plugin) fitsOnceDeparted(nodeName string, r nodecache.Request) bool {
	node, err := p.handle.SnapshotSharedLister().NodeInfos().Get(nodeName)
	if err != nil {
		return false
	}
	present := sets.New[types.UID]()
	for _, info := range node.GetPods() {
		present.Insert(info.GetPod().UID)
	}
	departed := p.cache.Departed(nodeName, present)
	return len(departed) > 0 && p.cache.Ask(nodeName, r, ledger.WhatIf{Without: departed}).Fits()
}

func uids(pods []*corev1.Pod) sets.Set[types.UID] {
	set := make(sets.Set[types.UID], len(pods))
	for _, pod := range pods {
		set.Insert(pod.UID)
	}
	return set
}
