package admission_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
)

func TestFault01SidecarsKeepTheirCPUs(t *testing.T) {
	for _, scope := range scopes {
		t.Run(string(scope), func(t *testing.T) {
			r := newRig(t, func(c *kubelet.Config) { c.Settings.TopologyManagerScope = scope })
			r.leaveFree(7, 3)
			r.expectRefused(podOf(container("sidecar", "4", "1Gi"), container("app", "4", "1Gi")))
			r.expectAdmitted(podOf(container("init", "4", "1Gi"), container("app", "4", "1Gi")))
		})
	}
}

func TestFault02FractionalCPUsAndOverheadAreNotPinned(t *testing.T) {
	for _, scope := range scopes {
		t.Run(string(scope), func(t *testing.T) {
			r := newRig(t, func(c *kubelet.Config) { c.Settings.TopologyManagerScope = scope })
			r.leaveFree(1, 1)
			r.expectAdmitted(podOf(container("app", "1500m", "1Gi")))
			heavy := podOf(container("app", "1", "30Gi"))
			heavy.Spec.Overhead = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("2Gi")}
			r.expectAdmitted(heavy)
			r.expectRefused(podOf(container("app", "2", "1Gi")))
		})
	}
}

func TestFault03ManagerThatIsOffRestrictsNothing(t *testing.T) {
	noMemory := newRig(t, func(c *kubelet.Config) { c.Settings.MemoryManagerPolicy = topology.MemoryPolicyNone })
	noMemory.expectAdmitted(podOf(with(container("app", "4", "50Gi"), "hugepages-2Mi", "1Gi")))
	noMemory.expectRefused(podOf(container("app", "20", "1Gi")))

	noCPU := newRig(t, func(c *kubelet.Config) { c.Settings.CPUManagerPolicy = topology.CPUPolicyNone })
	noCPU.expectAdmitted(podOf(container("app", "20", "1Gi")))
	noCPU.expectRefused(podOf(container("app", "4", "50Gi")))
}

func TestFault04InitContainerBindsLaterOnesToItsZone(t *testing.T) {
	r := newRig(t, nil)
	r.leaveFree(2, 8)
	r.Expect(r.expectRefused(podOf(container("init", "2", "1Gi"), container("app", "6", "1Gi")))).To(Equal(
		`cannot align container "app": 6 cpu in one zone, tied to node-0 by an init container [free: node-0 2, node-1 8]`))
	r.expectAdmitted(podOf(container("init", "3", "1Gi"), container("app", "6", "1Gi")))
}

func TestFault05RestrictedNeedsOneSetPreferredByAll(t *testing.T) {
	restricted := func(c *kubelet.Config) { c.Settings.TopologyManagerPolicy = topology.PolicyRestricted }
	wide := func() *corev1.Pod { return podOf(container("app", "20", "40Gi")) }

	r := newRig(t, restricted)
	r.Expect(r.expectRefused(podOf(container("app", "20", "1Gi")))).To(Equal(`cannot align container "app": ` +
		"20 cpu in 2 zones [free: node-0 14, node-1 14] together with 1Gi memory in one zone [free: node-0 31Gi, node-1 31Gi]"))
	r.Expect(r.expectAdmitted(wide())).To(ConsistOf(HaveField("Memory", topology.NewZoneSet(0, 1))))
	// It is the zone's size that counts, reserved CPUs included.
	r.expectRefused(podOf(container("app", "15", "40Gi")))

	r.leaveFree(10, 10)
	r.expectRefused(podOf(container("app", "12", "1Gi")))
	r.Expect(r.expectRefused(wide())).To(ContainSubstring("node-0 30Gi only by itself"))
}

func TestFault06FullCoresOnly(t *testing.T) {
	r := newRig(t, func(c *kubelet.Config) {
		c.Settings.CPUManagerPolicyOptions = topology.Options{topology.OptionFullPCPUsOnly: "true"}
	})
	r.Expect(r.expectRefused(podOf(container("app", "3", "1Gi")))).To(ContainSubstring("3 cpu is not a multiple of 2"))
	r.expectAdmitted(podOf(container("app", "4", "1Gi")))
}
