package main

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	"github.com/k8stopologyawareschedwg/podfingerprint"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func TestPodEventsAloneKeepTheTopologyCurrent(t *testing.T) {
	r := newRig(t)
	r.start()
	r.awaitFree(topology.ResourceCPU, 14, 14)
	first := r.pod("first", 10, kubelet.GiB)
	r.awaitFree(topology.ResourceCPU, 4, 14)
	r.pod("second", 6, 2*kubelet.GiB)
	r.awaitFree(topology.ResourceCPU, 4, 8)
	r.awaitFree(topology.ResourceMemory, 30*kubelet.GiB, 29*kubelet.GiB)
	r.must(cluster.Client.Delete(t.Context(), first))
	r.awaitFree(topology.ResourceCPU, 14, 8)

	// As the stock scheduler computes it from the node's pods.
	fingerprint := podfingerprint.NewFingerprint(1)
	r.must(fingerprint.Add(r.name, "second"))
	r.Expect(r.published()).To(HaveField("Fingerprint", fingerprint.Sign()))

	watches := r.proxy.Requests(func(request faultproxy.Request) bool { return request.Verb == "watch" || request.Verb == "list" })
	r.Expect(watches).To(HaveEach(HaveField("Query", HaveKeyWithValue("fieldSelector", ConsistOf(HaveSuffix("="+r.name))))))
}

func TestAStreamOfPodsSharesItsWrites(t *testing.T) {
	r := newRig(t)
	began := time.Now()
	r.start()
	for i := range 28 {
		r.pod(fmt.Sprint("pod-", i), 1, kubelet.GiB)
		time.Sleep(50 * time.Millisecond)
	}
	r.awaitFree(topology.ResourceCPU, 0, 0)
	r.Expect(r.proxy.Count(faultproxy.WritesTo(topologies))).To(BeNumerically("<=", 2+2*time.Since(began).Seconds()))
}

func TestAKubeletThatIsLateIsAskedAgain(t *testing.T) {
	r := newRig(t)
	r.start()
	release := r.node.Hold()
	defer release()
	pod := r.pod("late", 4, kubelet.GiB)
	r.awaitScans(3)
	// Behind the API server's back, so that no event tells of it.
	r.Expect(r.kubelet.Admit(pod).Admitted).To(BeTrue())
	r.awaitFree(topology.ResourceCPU, 10, 14)
}

func TestFault11MemoryAcrossZonesIsSubtractedOnce(t *testing.T) {
	r := newRig(t, func(c *kubelet.Config) { c.Settings.TopologyManagerPolicy = topology.PolicyRestricted })
	r.start()
	r.pod("wide", 20, 40*kubelet.GiB)
	r.awaitFree(topology.ResourceMemory, 0, 22*kubelet.GiB)
	r.Expect(r.kubelet.Free().Memory[1][corev1.ResourceMemory]).To(Equal(22 * kubelet.GiB))
}

func TestFault12AnUnchangedNodeGetsNoWrite(t *testing.T) {
	r := newRig(t, func(c *kubelet.Config) {
		c.Machine.Zones[0].HugePages = map[int64]int64{kubelet.GiB: 2, 2 * kubelet.MiB: 64}
		c.Machine.Devices = slices.Concat(devices("example.com/gpu", 0, 1), devices("example.com/vf", 0, 0, 1))
	})
	r.pod("a", 2, kubelet.GiB)
	r.pod("b", 2, kubelet.GiB)
	exporter := r.start(often, "--expose-timing")
	r.Eventually(r.published).Should(HaveField("Pods", And(HaveLen(2), HaveEach(HaveField("UID", Not(BeEmpty()))))))
	writes := faultproxy.WritesTo(topologies, "leases", "pods/status")
	before := r.proxy.Count(writes)
	r.awaitScans(30)
	r.Expect(r.proxy.Requests(writes)[before:]).To(BeEmpty())

	before = r.proxy.Count(faultproxy.WritesTo(topologies))
	r.must(exporter.Stop())
	r.launch(often)
	r.awaitScans(5)
	r.Expect(r.proxy.Count(faultproxy.WritesTo(topologies))).To(Equal(before), "a restart changes nothing either")
}

func TestFault14TheNodeOwnsItsTopologyAndLease(t *testing.T) {
	r := newRig(t)
	r.start("--pool=workers")
	marked := And(
		HaveField("ObjectMeta.OwnerReferences", ConsistOf(And(HaveField("Kind", "Node"), HaveField("Name", r.name)))),
		HaveField("ObjectMeta.Labels", HaveKeyWithValue(topology.PoolLabel, "workers")),
	)
	r.Expect(r.stored()).To(marked)
	r.Expect(r.lease()).To(marked)
}

func TestAnotherExportersTopologyIsTakenOverAndALostOneRestored(t *testing.T) {
	r := newRig(t)
	earlier := &nrtv1alpha2.NodeResourceTopology{
		Name: r.name, Labels: map[string]string{"team": "radio"},
		Zones: nrtv1alpha2.ZoneList{{Name: "node-7", Type: "Node"}},
	}
	r.must(cluster.Client.Create(t.Context(), earlier))
	r.start()
	r.awaitFree(topology.ResourceCPU, 14, 14)
	r.Expect(r.stored()).To(HaveField("ObjectMeta.Labels", Equal(earlier.Labels)))

	r.must(cluster.Client.Delete(t.Context(), earlier))
	r.awaitFree(topology.ResourceCPU, 14, 14)
}

func TestARefusedWriteIsRetriedWithNoFurtherEvent(t *testing.T) {
	r := newRig(t)
	r.start()
	allow := r.proxy.Inject(faultproxy.WritesTo(topologies), faultproxy.Refuse(apierrors.NewInternalError(errors.New("etcd is away"))))
	r.pod("pinned", 4, kubelet.GiB)
	r.Eventually(r.gates).Should(ContainElement(And(HaveField("Reason", "UpdateFailed"), HaveField("Message", ContainSubstring("etcd is away")))))
	allow()
	r.awaitFree(topology.ResourceCPU, 10, 14)
}

func TestTheLeaseRunsOutSoonAfterTheExporterStops(t *testing.T) {
	r := newRig(t)
	exporter := r.start()
	livenessIn := func(delay time.Duration) topology.Liveness {
		node, nodeErr := r.published()
		lease, leaseErr := r.lease()
		r.must(errors.Join(nodeErr, leaseErr))
		return node.Liveness(lease, time.Now().Add(delay))
	}
	r.Expect(livenessIn(topology.LeaseRenewal)).To(Equal(topology.Live))
	r.must(exporter.Stop())
	r.Expect(livenessIn(0)).To(Equal(topology.Live), "a restart must go unnoticed")
	r.Expect(livenessIn(topology.LeaseGrace)).To(Equal(topology.Stale))
}

func TestNoPublishAndOneShot(t *testing.T) {
	r := newRig(t)
	r.must(r.start("--no-publish").Stop())
	r.Expect(r.proxy.Requests(faultproxy.WritesTo(topologies, "leases"))).To(BeEmpty())

	r.must(r.launch("--oneshot").Wait())
	r.Expect(r.published()).To(And(HaveField("Zones", HaveLen(2)), HaveField("LeaseNamespace", "")))
}
