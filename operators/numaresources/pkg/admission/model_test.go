package admission_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/oracle"
)

func TestAgreesWithTheKubelet(t *testing.T) {
	for i, mode := range oracle.Modes() {
		t.Run(mode.String(), func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			const decisions = 600
			tallies, err := oracle.Settled(t.Context(), mode, uint64(1000*i), decisions)
			g.Expect(err).NotTo(HaveOccurred())
			watching := tallies[oracle.Watching]
			g.Expect(watching.Admitted).To(BeNumerically("~", decisions/2, decisions/4), "the pods must be neither too easy nor too hard")
			g.Expect(watching.Errors).To(BeEmpty())
			g.Expect(watching.Unknown).To(BeNumerically("<", decisions/200))
			g.Expect(watching.HarmPassed).To(BeZero())
			g.Expect(tallies[oracle.Restarted].Errors).To(BeEmpty())
			g.Expect(tallies[oracle.Stock].Unsafe).To(BeZero(), strings.Join(tallies[oracle.Stock].Errors, "\n"))
		})
	}
}

// The only healthy device of this machine is in no zone.
func TestADeviceInNoZoneIsLeftToTheNodeTotal(t *testing.T) {
	g := NewWithT(t)
	tallies, err := oracle.Settled(t.Context(), oracle.Mode{Policy: topology.PolicyBestEffort, Scope: topology.ScopePod}, 1062649, 60)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(tallies[oracle.Watching].Errors).To(BeEmpty())
}

func TestNoPodIsRefusedThoughReportsLagAndPodsRace(t *testing.T) {
	for i, mode := range oracle.Modes() {
		t.Run(mode.String(), func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			for _, view := range []oracle.View{oracle.Watching, oracle.Restarted, oracle.Stock} {
				const decisions = 400
				tally, err := oracle.Racing(mode, view, uint64(1000*i+20), decisions)
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(tally.Errors).To(BeEmpty(), "%s", view)
				g.Expect(tally.Admitted).To(BeNumerically(">", decisions/10), "%s", view)
			}
		})
	}
}

func TestRejectionNamesOnlyTheResourceThatIsShort(t *testing.T) {
	r := newRig(t, func(c *kubelet.Config) { c.Machine.Devices = gpus(0, 1) })
	r.Expect(r.expectRefused(podOf(with(container("trainer", "2", "1Gi"), gpu, "2")))).To(Equal(
		`cannot align container "trainer": 2 example.com/gpu in one zone [free: node-0 1, node-1 1]`))
}

func TestMemoryThatIsNoWholeNumberOfBytes(t *testing.T) {
	r := newRig(t, nil)
	r.Expect(r.expectRefused(podOf(container("app", "2", "1.1Gi")))).To(ContainSubstring("whole numbers of bytes"))
}

func TestAbsurdRequestsAreRefused(t *testing.T) {
	r := newRig(t, func(c *kubelet.Config) { c.Settings.TopologyManagerScope = topology.ScopePod })
	huge := podOf(container("a", "9E", "9E"), container("b", "9E", "9E"))
	r.Expect(r.model().Predict(admission.NewPod(huge)).Verdict).To(Equal(admission.Refused))
}

func TestManifestReadsAsTheStoredPod(t *testing.T) {
	manifest := podOf(container("app", "2", "1.5Gi"))
	manifest.Spec.Containers[0].Resources.Requests = nil
	stored := podOf(container("app", "2000m", "1536Mi"))
	stored.Status.QOSClass = corev1.PodQOSGuaranteed
	NewWithT(t).Expect(admission.NewPod(manifest).Shape().Value()).To(Equal(admission.NewPod(stored).Shape().Value()))
}

func TestPodLevelResources(t *testing.T) {
	r := newRig(t, nil)
	pod := podOf(container("app", "20", "1Gi"))
	pod.Spec.Resources = &pod.Spec.Containers[0].Resources
	r.expectAdmitted(pod)

	report, err := topology.Decode(r.kubelet.Topology())
	r.Expect(err).NotTo(HaveOccurred())
	report.Kubelet.FeatureGates.PodLevelResourceManagers = true
	machine, err := admission.NewMachine(report, nil)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(machine.Node(admission.Load{}).Predict(admission.NewPod(pod)).Verdict).To(Equal(admission.Uncertain))
}

func TestUnhealthyDevicesMayMakeOneZonePreferred(t *testing.T) {
	r := newRig(t, func(c *kubelet.Config) {
		c.Settings = topology.Settings{TopologyManagerPolicy: topology.PolicyRestricted}
		c.Machine.Devices = gpus(0, 0, 1)
		c.Machine.Devices[0].Unhealthy = true
	})
	prediction, result := r.try(podOf(with(container("app", "1", "1Gi"), gpu, "2")))
	r.Expect(result.Admitted).To(BeFalse())
	r.Expect(prediction.Verdict).To(Equal(admission.Uncertain))
}

// Asking for no device of a kind still keeps a container in the zones that the device manager offers.
func TestZonesWithoutHealthyDevices(t *testing.T) {
	pod := func() *corev1.Pod { return podOf(with(container("app", "2", "1Gi"), gpu, "0")) }
	in := func(zones ...int) OmegaMatcher { return ConsistOf(HaveField("CPUs", topology.NewZoneSet(zones...))) }

	r := newRig(t, func(c *kubelet.Config) { c.Machine.Devices = gpus(1) })
	r.Expect(r.expectAdmitted(pod())).To(in(1))

	report, err := topology.Decode(r.kubelet.Topology())
	r.Expect(err).NotTo(HaveOccurred())
	older, err := admission.NewMachine(report, &corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{KubeletVersion: "v1.35.12"}})
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(older.Node(admission.Load{}).Predict(admission.NewPod(pod())).Placements).To(in(0))

	devices := gpus(0, 1)
	devices[0].Unhealthy = true
	r.kubelet.SetDevices(devices)
	prediction, result := r.try(pod())
	r.Expect(result.Containers[0].Affinity).To(Equal(topology.NewZoneSet(0)))
	r.Expect(prediction.Placements).To(in(0, 1))
}

func TestPodThatWouldBreakIntoAMemoryGroupIsKeptOut(t *testing.T) {
	r := newRig(t, func(c *kubelet.Config) {
		c.Settings.TopologyManagerPolicy = topology.PolicyBestEffort
		c.Machine.Devices = gpus(1)
	})
	machine := machineOf(r)
	wide, narrow := podOf(container("app", "2", "40Gi")), podOf(with(container("app", "2", "1Gi"), gpu, "1"))
	node := machine.Node(admission.Load{Arriving: []admission.Arrival{{Pod: admission.NewPod(wide)}}})
	r.Expect(node.Predict(admission.NewPod(narrow)).Verdict).To(Equal(admission.Harmful))

	r.Expect(r.kubelet.Admit(wide).Containers[0].MemoryZones).To(Equal(topology.NewZoneSet(0, 1)))
	r.Expect(r.kubelet.Admit(narrow).Containers[0].MemoryZones).To(Equal(topology.NewZoneSet(1)))
}

func TestBreakingIntoAMemoryGroupLosesMemory(t *testing.T) {
	r := newRig(t, func(c *kubelet.Config) {
		c.Settings.TopologyManagerPolicy = topology.PolicyBestEffort
		c.Machine.Devices = gpus(0)
	})
	empty := r.kubelet.Free().Memory
	first, second := podOf(container("app", "500m", "35Gi")), podOf(container("app", "500m", "20Gi"))
	r.Expect(r.kubelet.Admit(first).Admitted).To(BeTrue())
	r.Expect(r.kubelet.Admit(second).Admitted).To(BeTrue())
	r.kubelet.Remove(first.UID)

	narrow := podOf(with(container("app", "500m", "10Gi"), gpu, "1"))
	r.Expect(r.kubelet.Admit(narrow).Admitted).To(BeTrue())
	r.kubelet.Remove(second.UID)
	r.kubelet.Remove(narrow.UID)
	r.Expect(r.kubelet.Free().Memory[1][corev1.ResourceMemory]).To(Equal(empty[1][corev1.ResourceMemory] - 10*kubelet.GiB))
}

func machineOf(r rig) *admission.Machine {
	report, err := topology.Decode(r.kubelet.Topology())
	r.Expect(err).NotTo(HaveOccurred())
	machine, err := admission.NewMachine(report, nil)
	r.Expect(err).NotTo(HaveOccurred())
	return machine
}

// The reference is first fit over every permutation.
func TestReservationsArePessimisticOnlyWhereOrderMatters(t *testing.T) {
	machine := machineOf(newRig(t, nil))
	var alwaysFits func(free [2]int64, pods []int64) bool
	alwaysFits = func(free [2]int64, pods []int64) bool {
		for i, cpus := range pods {
			left, zone := free, 0
			if left[0] < cpus {
				zone = 1
			}
			if left[zone] -= cpus; left[zone] < 0 || !alwaysFits(left, append(pods[:i:i], pods[i+1:]...)) {
				return false
			}
		}
		return true
	}
	rapid.Check(t, func(t *rapid.T) {
		var passed []int64
		var load admission.Load
		for _, cpus := range rapid.SliceOfN(rapid.Int64Range(1, 12), 1, 6).Draw(t, "cpus") {
			pod := admission.NewPod(kubelet.PinnedPod("pod", cpus, kubelet.GiB))
			passes := machine.Node(load).Predict(pod).Verdict == admission.Admitted
			NewWithT(t).Expect(passes).To(Equal(alwaysFits([2]int64{14, 14}, append(passed, cpus))), "%d after %v", cpus, passed)
			if passes {
				passed, load.Arriving = append(passed, cpus), append(load.Arriving, admission.Arrival{Pod: pod})
			}
		}
	})
}

func TestManyZonesAreAnsweredOrGivenUpOn(t *testing.T) {
	g := NewWithT(t)
	report := &topology.Node{}
	for id := range topology.MaxZones {
		report.Zones = append(report.Zones, topology.Zone{ID: id, Resources: map[topology.ResourceName]topology.Amounts{
			topology.ResourceCPU: {Capacity: 4, Allocatable: 4, Available: 4},
		}})
	}
	report.Kubelet.TopologyManagerPolicy = topology.PolicyRestricted
	machine, err := admission.NewMachine(report, nil)
	g.Expect(err).NotTo(HaveOccurred())
	node := machine.Node(admission.Load{})
	g.Expect(node.Predict(admission.NewPod(podOf(container("app", "8", "1Gi")))).Verdict).To(Equal(admission.Admitted))
	g.Expect(node.Predict(admission.NewPod(podOf(container("app", "128", "1Gi")))).Refusal.String()).To(ContainSubstring("too many combinations"))
}
