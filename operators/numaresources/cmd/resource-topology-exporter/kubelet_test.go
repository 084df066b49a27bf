package main

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func TestFault13ARestartingKubeletPublishesNothingFalse(t *testing.T) {
	r := newRig(t)
	r.pod("pinned", 4, kubelet.GiB)
	r.start(often)
	r.Eventually(r.published).Should(HaveField("Pods", ConsistOf(HaveField("UID", Not(BeEmpty())))))
	before := r.proxy.Count(faultproxy.WritesTo(topologies))

	for _, stage := range []kubelet.Stage{kubelet.StageNoManagers, kubelet.StageNoPods} {
		r.server.Stop()
		r.server.SetStage(stage)
		r.must(r.server.Start(r.kubelet))
		r.awaitScans(3)
		r.server.SetStage(kubelet.StageRunning)
		r.awaitScans(3)
	}
	r.Expect(r.proxy.Count(faultproxy.WritesTo(topologies))).To(Equal(before))
	r.pod("later", 2, kubelet.GiB)
	r.awaitFree(topology.ResourceCPU, 8, 14)
}

func TestFault13AKubeletThatIsAwayIsReportedAndItsSuccessorFollowed(t *testing.T) {
	r := newRig(t)
	r.start()
	leaseSeconds := func(seconds float64) OmegaMatcher {
		return HaveField("Spec.LeaseDurationSeconds", HaveValue(BeEquivalentTo(seconds)))
	}
	r.server.Stop()
	r.Eventually(r.gates).Should(ContainElement(HaveField("Reason", "ScanFailed")))
	r.Expect(r.lease()).To(leaseSeconds(topology.LeaseGrace.Seconds()))
	r.awaitFree(topology.ResourceCPU, 14, 14)

	r.must(r.server.Start(r.newKubelet(func(c *kubelet.Config) {
		c.ReservedCPUs, c.Settings.TopologyManagerScope = []int{0, 16}, topology.ScopePod
	})))
	r.awaitFree(topology.ResourceCPU, 14, 16)
	r.Expect(r.published()).To(HaveField("Kubelet.TopologyManagerScope", topology.ScopePod))
	r.Eventually(r.gates).Should(HaveEach(HaveField("Status", corev1.ConditionTrue)))
	r.Expect(r.lease()).To(leaseSeconds(topology.LeaseDuration.Seconds()))
}

func TestFault13ALateDevicePluginIsPickedUp(t *testing.T) {
	r := newRig(t)
	r.start()
	r.must(r.node.SetDevices(t.Context(), devices("example.com/gpu", 0, 1, 1)))
	r.awaitFree("example.com/gpu", 1, 2)
}

func hasSettings(source topology.Source, policy topology.Policy) OmegaMatcher {
	return And(HaveField("Kubelet.Source", source), HaveField("Kubelet.TopologyManagerPolicy", policy))
}

func TestTheKubeletsOwnSettingsWinOverThePools(t *testing.T) {
	options := topology.Options{topology.OptionFullPCPUsOnly: "true"}
	r := newRig(t, func(c *kubelet.Config) { c.Settings.CPUManagerPolicyOptions = options })
	r.writeConfig("kubelet: {topologyManagerPolicy: restricted}")
	r.start()
	r.Expect(r.published()).To(And(
		hasSettings(topology.SourceConfigz, topology.PolicySingleNUMANode), HaveField("Kubelet.CPUManagerPolicyOptions", options),
	))
}

func TestAKubeletWithAnUntrustedCertificateIsNotAsked(t *testing.T) {
	r := newRig(t)
	kubeletFile := filepath.Join(t.TempDir(), "kubelet.yaml")
	r.must(os.WriteFile(kubeletFile, []byte("kind: KubeletConfiguration\ntopologyManagerPolicy: best-effort\n"), 0o600))
	exporter := r.start("--kubelet-ca-file=", "--kubelet-config-file="+kubeletFile)
	r.Expect(r.published()).To(hasSettings(topology.SourceKubeletFile, topology.PolicyBestEffort))
	r.Expect(exporter.Log()).To(ContainSubstring("unknown authority"))

	r.writeConfig("kubelet: {topologyManagerPolicy: restricted}")
	r.Eventually(r.published).Should(hasSettings(topology.SourceConfig, topology.PolicyRestricted))
}
