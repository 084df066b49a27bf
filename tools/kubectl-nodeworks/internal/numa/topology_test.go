package numa_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	numatopology "github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/oracle"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/numa"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/topology"
)

func TestTopologyDrawsEachResourceOfEachZone(t *testing.T) {
	s := newSite(t)
	config := kubelet.TwoZones("worker")
	config.Machine.Zones[1].HugePages = map[int64]int64{kubelet.GiB: 4}
	config.Machine.Devices = []kubelet.Device{{Resource: "example.com/nic", ID: "a", Zones: numatopology.NewZoneSet(0)}}
	worker := s.addNode(config)
	s.Expect(worker.start(kubelet.PinnedPod("app", 7, 8*kubelet.GiB))).To(BeTrue())
	worker.publish()
	s.addNode(kubelet.TwoZones("plain"))

	s.Expect(s.run(0, "topology").Stdout).To(Equal(`worker: single-numa-node, container scope
  node-0  cpu              ██████████░░░░░░░░░░  7 of 14 free
          example.com/nic  ░░░░░░░░░░░░░░░░░░░░  1 of 1 free
          memory           █████░░░░░░░░░░░░░░░  23Gi of 31Gi free
  node-1  cpu              ░░░░░░░░░░░░░░░░░░░░  14 of 14 free
          hugepages-1Gi    ░░░░░░░░░░░░░░░░░░░░  4Gi of 4Gi free
          memory           ░░░░░░░░░░░░░░░░░░░░  27Gi of 27Gi free
  largest pinned pod: 14 cpu, 27Gi memory

No topology (pods go there unchecked): plain
`))
	s.Expect(s.run(cli.ExitNo, "topology", "worker", "plain").Stderr).To(ContainSubstring("no usable topology for plain"))
	s.Expect(s.run(cli.ExitFailed, "topology", "wroker").Stderr).To(ContainSubstring(`there is no node "wroker"`))
	s.Expect(s.run(0, "topology", "worker", "-o", "yaml").Stdout).To(And(ContainSubstring("cpus: 14"), Not(ContainSubstring("plain"))))
	s.Expect(strings.Fields(s.run(0, "__complete", "topology", "plain", "").Stdout)).To(Equal([]string{"worker", ":4"}))
}

func TestTheLargestPodAllowsForUnreportedAndUnpinnedPods(t *testing.T) {
	s := newSite(t)
	worker := s.addNode(kubelet.TwoZones("worker")).publish()
	largest := func() topology.Node { return decode[topology.Report](s, s.run(0, "topology", "-o", "json")).Nodes[0] }

	s.Expect(worker.start(kubelet.PinnedPod("first", 10, kubelet.GiB)) && worker.start(kubelet.PinnedPod("second", 6, kubelet.GiB))).To(BeTrue())
	s.Expect(largest().Unreported).To(ConsistOf("default/first", "default/second"))
	s.Expect(largest().LargestPod).To(Or(BeNil(), HaveField("CPUs", BeNumerically("<=", 8))))

	worker.publish()
	s.Expect(largest().LargestPod).To(Equal(&topology.Size{CPUs: 8, Memory: 30 * kubelet.GiB}))

	s.Expect(worker.start(sharedPod("shared", 7))).To(BeTrue())
	size := largest().LargestPod
	s.Expect(size.CPUs).To(BeEquivalentTo(5))
	s.Expect(worker.start(kubelet.PinnedPod("more-cpus", size.CPUs+1, size.Memory))).To(BeFalse())
	s.Expect(worker.start(kubelet.PinnedPod("more-memory", size.CPUs, size.Memory+kubelet.MiB))).To(BeFalse())
	s.Expect(worker.start(kubelet.PinnedPod("largest", size.CPUs, size.Memory))).To(BeTrue())
}

// addNodesOfEachTrust names each node after what its data is.
func (s *site) addNodesOfEachTrust() {
	s.addNode(kubelet.TwoZones("full")).publishWithLease(0)
	s.addNode(kubelet.TwoZones("stale")).publishWithLease(time.Hour)
	s.write(oracle.AsStock(s.addNode(kubelet.TwoZones("limited")).Topology()))
	s.addNode(kubelet.TwoZones("missing"))
	invalid := s.addNode(kubelet.TwoZones("invalid")).Topology()
	invalid.Zones[1].Name = "second"
	s.write(invalid)
}

func TestTopologyNamesDataThatCannotBeTrusted(t *testing.T) {
	s := newSite(t)
	s.addNodesOfEachTrust()
	report := decode[topology.Report](s, s.run(cli.ExitNo, "topology", "-o", "json"))
	s.Expect(report.Nodes).To(HaveLen(5))
	for _, node := range report.Nodes {
		s.Expect(node.Data).To(BeEquivalentTo(node.Name))
		s.Expect(node.LargestPod != nil).To(Equal(node.Data == ledger.TrustFull || node.Data == ledger.TrustLimited), node.Name)
	}
	s.Expect(s.run(cli.ExitNo, "topology").Stdout).To(And(
		ContainSubstring("stale data: its exporter has stopped renewing its Lease"),
		MatchRegexp("invalid data: .*zone second"),
	))
}

func TestTopologyShowsWhatItMayRead(t *testing.T) {
	s := newSite(t)
	s.Expect(withoutCRD.Code).To(Equal(cli.ExitIncomplete))
	s.Expect(withoutCRD.Stdout).To(And(ContainSubstring("Nodes: early"), MatchRegexp("noderesourcetopologies.*the CRD is not installed")))

	worker := s.addNode(kubelet.TwoZones("worker"))
	s.Expect(worker.start(kubelet.PinnedPod("app", 4, kubelet.GiB))).To(BeTrue())
	worker.publishWithLease(0)
	s.actAsReaderOf(numa.Topologies)
	report := decode[topology.Report](s, s.run(cli.ExitIncomplete, "topology", "-o", "json"))
	s.Expect(report.Unread).To(ConsistOf(HaveField("What", numa.Nodes), HaveField("What", numa.Pods), HaveField("What", numa.Leases)))
	s.Expect(report.Nodes).To(ConsistOf(HaveField("Data", ledger.TrustFull)), "a Lease that cannot be read has not run out")
	s.Expect(report.Nodes[0].Zones[0].Resources).To(ContainElement(And(HaveField("Name", corev1.ResourceCPU), HaveField("Free", int64(10)))))
}
