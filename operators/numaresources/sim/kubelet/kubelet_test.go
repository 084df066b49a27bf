package kubelet

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/sysfs"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

const gpu corev1.ResourceName = "example.com/gpu"

func start(t testing.TB, config Config) *Kubelet {
	t.Helper()
	k, err := New(config)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(k.Close)
	return k
}

func withGPUs(container corev1.Container, count int64) corev1.Container {
	container.Resources.Limits[gpu] = *resource.NewQuantity(count, resource.DecimalSI)
	container.Resources.Requests[gpu] = container.Resources.Limits[gpu]
	return container
}

func gpuNode(zones ...topology.ZoneSet) Config {
	config := TwoZones("node")
	for i, set := range zones {
		config.Machine.Devices = append(config.Machine.Devices, Device{Resource: gpu, ID: fmt.Sprint(i), Zones: set})
	}
	return config
}

var zone0, zone1 = topology.NewZoneSet(0), topology.NewZoneSet(1)

func TestPodsFillZonesAndFreeThem(t *testing.T) {
	g := NewWithT(t)
	k := start(t, TwoZones("node"))
	first := PinnedPod("first", 10, GiB)

	g.Expect(k.Admit(first).Containers).To(ConsistOf(And(HaveField("Affinity", zone0), HaveField("CPUs", HaveLen(10)), HaveField("MemoryZones", zone0))))
	g.Expect(k.Admit(PinnedPod("second", 10, GiB)).Containers).To(ConsistOf(HaveField("Affinity", zone1)))
	g.Expect(k.Admit(PinnedPod("third", 6, GiB)).Reason).To(Equal("TopologyAffinityError"), "4+4 CPUs are free")

	k.Remove(first.UID)
	g.Expect(k.Free().CPUs).To(HaveLen(18))
	g.Expect(k.Admit(PinnedPod("fourth", 6, GiB)).Containers).To(ConsistOf(HaveField("Affinity", zone0)))
}

func TestARefusedPodLeavesNothingBehind(t *testing.T) {
	g := NewWithT(t)
	k := start(t, gpuNode(zone0))
	before := k.Free()
	pod := PinnedPod("pod", 2, GiB)
	pod.Spec.Containers = []corev1.Container{withGPUs(PinnedContainer("fits", 2, GiB), 1), PinnedContainer("too-big", 15, GiB)}

	g.Expect(k.Admit(pod).Admitted).To(BeFalse())
	g.Expect(k.Free()).To(Equal(before))
	g.Expect(k.devices.free(gpu)).To(HaveLen(1))
}

func TestInitContainersKeepCPUsButReturnMemory(t *testing.T) {
	g := NewWithT(t)
	k := start(t, TwoZones("node"))
	pod := PinnedPod("pod", 2, GiB)
	pod.Spec.InitContainers = []corev1.Container{PinnedContainer("init", 6, 5*GiB)}

	g.Expect(k.Allocate(pod).Admitted).To(BeTrue())
	g.Expect(k.Free().Memory[0][corev1.ResourceMemory]).To(Equal(26 * GiB))
	k.Start(pod.UID)
	g.Expect(k.Free().Memory[0][corev1.ResourceMemory]).To(Equal(30 * GiB))
	g.Expect(k.Free().CPUs).To(HaveLen(22))

	shown, err := topology.Decode(k.Topology())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(shown.Zones[0].Resources[topology.ResourceCPU].Available).To(BeEquivalentTo(12), "podresources hides the init container")
}

func TestDevicesPullAPodToTheirZone(t *testing.T) {
	g := NewWithT(t)
	k := start(t, gpuNode(zone0, zone1, zone0|zone1))
	wanting := func(count int64) Result {
		pod := PinnedPod("pod", 2, GiB)
		pod.Spec.Containers[0] = withGPUs(pod.Spec.Containers[0], count)
		return k.Admit(pod)
	}

	g.Expect(wanting(3).Reason).To(Equal("TopologyAffinityError"))
	g.Expect(wanting(2).Containers).To(ConsistOf(HaveField("Affinity", zone0)), "a device on both zones counts in either")
	g.Expect(wanting(1).Containers).To(ConsistOf(HaveField("Affinity", zone1)))
	g.Expect(wanting(1).Admitted).To(BeFalse())
}

func TestAnAppContainerReusesTheDeviceOfAnInitContainerButNotOfASidecar(t *testing.T) {
	for _, sidecar := range []bool{false, true} {
		g := NewWithT(t)
		k := start(t, gpuNode(zone1))
		pod := PinnedPod("pod", 2, GiB)
		pod.Spec.Containers[0] = withGPUs(pod.Spec.Containers[0], 1)
		pod.Spec.InitContainers = []corev1.Container{withGPUs(PinnedContainer("init", 2, GiB), 1)}
		if sidecar {
			pod.Spec.InitContainers[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		g.Expect(k.Admit(pod).Admitted).To(Equal(!sidecar))
	}
}

func TestNodeTotalsBindPodsThatAreNotPinned(t *testing.T) {
	g := NewWithT(t)
	config := TwoZones("node")
	config.Settings = topology.Settings{}
	k := start(t, config)

	g.Expect(k.Admit(PinnedPod("fits", 28, GiB)).Admitted).To(BeTrue())
	g.Expect(k.Admit(PinnedPod("extra", 1, GiB)).Reason).To(Equal("OutOfcpu"))
}

func TestPolicyOptionsReachTheManagers(t *testing.T) {
	g := NewWithT(t)
	config := TwoZones("node")
	config.Settings.TopologyManagerPolicy = topology.PolicyRestricted
	config.Settings.CPUManagerPolicyOptions = topology.Options{topology.OptionFullPCPUsOnly: "true", topology.OptionAlignBySocket: "true"}
	g.Expect(start(t, config).Admit(PinnedPod("odd", 3, GiB)).Reason).To(Equal("SMTAlignmentError"))

	config.ReservedCPUs = nil
	g.Expect(New(config)).Error().To(MatchError(ContainSubstring("static policy requires")))
}

func TestSysfsShowsTheMachineThatTheManagersHave(t *testing.T) {
	g := NewWithT(t)
	machine := Machine{
		ThreadsPerCore: 2,
		CoresPerCache:  3,
		Zones: []Zone{
			{Socket: 0, Cores: 3, Memory: 8 * GiB, HugePages: map[int64]int64{2 * MiB: 512}},
			{Socket: 0, Cores: 5, Memory: 4 * GiB, HugePages: map[int64]int64{GiB: 2}},
			{Socket: 1, Cores: 0, Memory: 16 * GiB},
		},
	}
	root := t.TempDir()
	g.Expect(machine.WriteSysfs(root)).To(Succeed())
	g.Expect(sysfs.Read(os.DirFS(root))).To(Equal(machine.layout()))
}

// BenchmarkAdmission is one step of comparing a model with the kubelet: export, admit, and remove an older pod.
func BenchmarkAdmission(b *testing.B) {
	k := start(b, TwoZones("node"))
	var running []*corev1.Pod
	for i := 0; b.Loop(); i++ {
		k.Topology()
		running = append(running, PinnedPod(fmt.Sprint("pod-", i), 2, GiB))
		if !k.Admit(running[len(running)-1]).Admitted {
			b.Fatal("a pod that fits was refused")
		}
		if len(running) > 6 {
			k.Remove(running[0].UID)
			running = running[1:]
		}
	}
}
