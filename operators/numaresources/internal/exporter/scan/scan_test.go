package scan_test

import (
	"flag"
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/scan"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func loadedKubelet(t *rapid.T) *kubelet.Kubelet {
	config := kubelet.TwoZones("node")
	config.Settings.TopologyManagerPolicy = rapid.SampledFrom([]topology.Policy{topology.PolicySingleNUMANode, topology.PolicyRestricted}).Draw(t, "policy")
	for i, zones := range []topology.ZoneSet{topology.NewZoneSet(0), topology.NewZoneSet(1), topology.NewZoneSet(0, 1), 0} {
		config.Machine.Devices = append(config.Machine.Devices, kubelet.Device{Resource: "example.com/vf", ID: fmt.Sprint(i), Zones: zones})
	}
	k, err := kubelet.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(k.Close)
	for i := range rapid.IntRange(1, 8).Draw(t, "pods") {
		// CPUs and memory grow together, so that the larger pods are admitted across both zones.
		size := rapid.Int64Range(1, 20).Draw(t, "size")
		k.Admit(kubelet.PinnedPod(fmt.Sprint("pod-", i), size, 2*size*kubelet.GiB))
	}
	return k
}

func TestAScanShowsWhatTheManagersHaveFree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, k := NewWithT(t), loadedKubelet(t)
		node, err := topology.Decode(k.Topology())
		g.Expect(err).NotTo(HaveOccurred())
		free, cpus := k.Free(), int64(0)
		for _, zone := range node.Zones {
			cpus += zone.Resources[topology.ResourceCPU].Available
			g.Expect(zone.Resources[topology.ResourceMemory].Available).To(Equal(free.Memory[zone.ID][corev1.ResourceMemory]))
		}
		g.Expect(cpus).To(BeEquivalentTo(len(free.CPUs)))
	})
}

func TestFault12TheOrderOfTheKubeletsAnswersChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, k := NewWithT(t), loadedKubelet(t)
		in := k.ScanInput()
		in.Listed = rapid.Permutation(in.Listed).Draw(t, "listed")
		in.Allocatable.CpuIds = rapid.Permutation(in.Allocatable.CpuIds).Draw(t, "cpus")
		in.Allocatable.Memory = rapid.Permutation(in.Allocatable.Memory).Draw(t, "memory")
		in.Allocatable.Devices = rapid.Permutation(in.Allocatable.Devices).Draw(t, "devices")
		node, err := scan.Build(in)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(node.Encode()).To(Equal(k.Topology()))
	})
}

func TestAKubeletOfAnotherMachineIsAnError(t *testing.T) {
	g := NewWithT(t)
	k, err := kubelet.New(kubelet.TwoZones("node"))
	g.Expect(err).NotTo(HaveOccurred())
	defer k.Close()
	in := k.ScanInput()
	in.Machine = in.Machine[:1]
	g.Expect(scan.Build(in)).Error().To(MatchError(ContainSubstring("which sysfs does not show")))
}
