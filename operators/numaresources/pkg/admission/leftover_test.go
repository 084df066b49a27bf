package admission_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/scan"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/exporterconfig"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/oracle"
)

// afterRestart runs a pod, and returns what a scheduler that starts only then makes of the node.
func (r rig) afterRestart(pod *corev1.Pod, config exporterconfig.Config) *admission.Node {
	r.Expect(r.kubelet.Admit(pod).Admitted).To(BeTrue())
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: new(metav1.Now())}
	input := r.kubelet.ScanInput()
	input.Config = config
	report, err := scan.Build(input)
	r.Expect(err).NotTo(HaveOccurred())
	return ledger.Snapshot(report.Encode(), nil, []*corev1.Pod{pod}, time.Now()).Node(ledger.WhatIf{})
}

func TestWhatInitContainersLeftIsKnownAfterARestart(t *testing.T) {
	for name, c := range map[string]struct {
		init, app string
		free      int64
	}{
		"it lies in the zone of the app": {"6", "2", 8},
		"whole cores are reused in full": {"4", "5", 9},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(c *kubelet.Config) { c.Settings.MemoryManagerPolicy = topology.MemoryPolicyNone })
			node := r.afterRestart(podOf(container("init", c.init, "1Gi"), container("app", c.app, "1Gi")), exporterconfig.Config{})
			r.Expect(node.Rooms()).To(HaveExactElements(
				HaveField("Free", admission.Range{Min: c.free, Max: c.free}), HaveField("Free", admission.Range{Min: 14, Max: 14})))
			r.Expect(r.kubelet.Free().CPUs).To(HaveLen(int(c.free + 14)))
		})
	}
}

// The zones show an excluded pod's CPUs as available, but the kubelet does not hand them out again.
func TestExcludedPodsStillCount(t *testing.T) {
	r := newRig(t, nil)
	node := r.afterRestart(podOf(container("a", "10", "1Gi"), container("b", "10", "1Gi")),
		exporterconfig.Config{PodExclude: []exporterconfig.PodPattern{{NamespacePattern: "*", NamePattern: "*"}}})
	next := kubelet.PinnedPod("next", 6, kubelet.GiB)
	r.Expect(r.kubelet.Admit(next).Admitted).To(BeFalse())
	r.Expect(node.Predict(admission.NewPod(next)).Verdict).To(Equal(admission.Refused))
}

// On this machine an init container's devices are in doubt, though the zone that it was aligned to must have had them.
func TestDoubtAboutDevicesDoesNotSpreadToOtherZones(t *testing.T) {
	g := NewWithT(t)
	tallies, err := oracle.Settled(t.Context(), oracle.Mode{Policy: topology.PolicyRestricted, Scope: topology.ScopeContainer}, 1025201, 60)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(tallies[oracle.Watching].Errors).To(BeEmpty())
	g.Expect(tallies[oracle.Watching].Unknown).To(BeZero())
}

// On this machine 6 CPUs of an init container are 3 of its zones and 3 of another, and the app's 11 do not reuse them all.
func TestARequestThatSpillsCanBreakACore(t *testing.T) {
	g := NewWithT(t)
	tallies, err := oracle.Settled(t.Context(), oracle.Mode{Policy: topology.PolicyBestEffort, Scope: topology.ScopePod}, 9062527, 12)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(tallies[oracle.Restarted].Errors).To(BeEmpty())
}
