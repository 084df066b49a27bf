package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

// fillZones leaves zone 0 with a pod of 4 CPUs that cannot be preempted and one of 1 that can, and zone 1 with
// two that can, of 4 and 1. The node has 6 CPUs free in all, so only the zones call for an eviction.
func (r *rig) fillZones() {
	k, _ := r.addNode(publishing)
	kept := r.newPod("zone-0-kept", 4)
	kept.Spec.NodeName, kept.Spec.PriorityClassName = k.Name(), urgent
	r.awaitRunning(r.create(kept))
	plug := r.awaitRunning(r.foreignPod("plug", 4, k))
	r.awaitRunning(r.foreignPod("zone-1-large", 4, k))
	r.awaitRunning(r.foreignPod("zone-1-small", 1, k))
	r.end(plug)
	r.awaitRunning(r.foreignPod("zone-0-small", 1, k))
}

func (r *rig) urgentPod(cpus int64) *corev1.Pod {
	pod := r.newPod("urgent", cpus)
	pod.Spec.PriorityClassName = urgent
	return r.create(pod)
}

func (r *rig) evicted() []string {
	var names []string
	for _, request := range r.proxy.Requests(faultproxy.On("delete", "pods")) {
		names = append(names, request.Name)
	}
	return names
}

func TestFault20PreemptionEvictsOnlyPodsThatFreeAZone(t *testing.T) {
	r := newRig(t)
	r.spec.PreemptionMode = numav1.Enabled
	r.fillZones()
	r.start()
	r.awaitRunning(r.urgentPod(6))
	r.Expect(r.evicted()).To(ConsistOf("zone-1-large"))
}

func TestFault20NoPodIsEvictedInVain(t *testing.T) {
	r := newRig(t)
	r.spec.PreemptionMode = numav1.Enabled
	r.fillZones()
	r.start()
	r.Expect(r.rejection(r.urgentPod(10))).To(ContainSubstring("cannot align"))
	r.Expect(r.evicted()).To(BeEmpty())
}

func TestFault20LateExporterCausesNoSecondEviction(t *testing.T) {
	r := newRig(t)
	r.spec.PreemptionMode = numav1.Enabled
	k, _ := r.addNode(publishing)
	r.awaitRunning(r.foreignPod("first", 8, k))
	r.awaitRunning(r.foreignPod("second", 8, k))
	r.start()

	release := r.proxy.HoldWatches(topologies)
	pod := r.urgentPod(8)
	r.Eventually(func(g Gomega) {
		pods := &corev1.PodList{}
		g.Expect(cluster.Client.List(t.Context(), pods, client.InNamespace(r.name))).To(Succeed())
		g.Expect(len(pods.Items)).To(BeNumerically("<", 3))
	}).Should(Succeed())
	r.Eventually(func() bool {
		return len(r.evicted()) > 1 || strings.Contains(r.rejection(pod), "has yet to report")
	}).Should(BeTrue())
	release()
	r.awaitRunning(pod)
	r.Expect(r.evicted()).To(HaveLen(1))
}

func TestZonesAreNotFreedUnlessPreemptionIsEnabled(t *testing.T) {
	r := newRig(t)
	r.fillZones()
	r.start()
	r.rejection(r.urgentPod(6))
	r.Expect(r.evicted()).To(BeEmpty())
}
