package admission

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
)

// picks returns the CPUs that the model gives a pod of one container, or nil if it does not follow the kubelet's choice.
func picks(g Gomega, k *kubelet.Kubelet, kubeletVersion string, pod *corev1.Pod) (*Machine, cpuSet) {
	report, err := topology.Decode(k.Topology())
	g.Expect(err).NotTo(HaveOccurred())
	machine, err := NewMachine(report, &corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{KubeletVersion: kubeletVersion}})
	g.Expect(err).NotTo(HaveOccurred())
	var held []Footprint
	for i := range report.Pods {
		held = append(held, machine.Shown(&report.Pods[i]))
	}
	s := search{pod: NewPod(pod), budget: &budget{searchBudget}}
	if s.admit(machine.stateOf(held, 0)); len(s.admitted) != 1 {
		return machine, nil
	}
	return machine, s.admitted[0].footprint().cpus
}

func pickingConfig(machine kubelet.Machine, options ...string) kubelet.Config {
	config := kubelet.Config{Name: "node", Machine: machine, IgnoreNodeTotals: true, ReservedCPUs: []int{0}}
	config.Settings = topology.Settings{CPUManagerPolicy: topology.CPUPolicyStatic, CPUManagerPolicyOptions: topology.Options{}}
	for _, option := range options {
		config.Settings.CPUManagerPolicyOptions[option] = "true"
	}
	return config
}

func TestPicksTheVeryCPUsThatTheKubeletDoes(t *testing.T) {
	var tried, followed int
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		machine := kubelet.Machine{ThreadsPerCore: rapid.SampledFrom([]int{1, 2, 2, 4}).Draw(t, "threads"), CoresPerCache: rapid.IntRange(0, 3).Draw(t, "cores per cache")}
		// Sockets are alike, or the kubelet can hand out CPUs that are in use.
		socket := rapid.SliceOfN(rapid.IntRange(2, 5), 1, 3).Draw(t, "cores of each zone")
		var cpus int64
		for id := range rapid.IntRange(1, 6/len(socket)).Draw(t, "sockets") {
			for _, cores := range socket {
				machine.Zones = append(machine.Zones, kubelet.Zone{Socket: id, Cores: cores, Memory: kubelet.GiB})
				cpus += int64(cores * machine.ThreadsPerCore)
			}
		}
		options := rapid.SampledFrom([][]string{
			{topology.OptionPreferUncoreCache},
			{topology.OptionDistributeCPUsAcrossNUMA},
			{topology.OptionDistributeCPUsAcrossNUMA, topology.OptionAlignBySocket},
			{},
		}).Draw(t, "options")
		config, unit := pickingConfig(machine, options...), int64(1)
		config.Settings.TopologyManagerPolicy = rapid.SampledFrom([]topology.Policy{topology.PolicyNone, topology.PolicyBestEffort}).Draw(t, "policy")
		if rapid.Bool().Draw(t, "full cores") {
			config.Settings.CPUManagerPolicyOptions[topology.OptionFullPCPUsOnly], unit = "true", int64(machine.ThreadsPerCore)
		}
		k, err := kubelet.New(config)
		g.Expect(err).NotTo(HaveOccurred())
		defer k.Close()

		var running []*corev1.Pod
		for i := range 8 {
			count := unit * rapid.Int64Range(1, (cpus-1)/unit).Draw(t, "units")
			pod := kubelet.PinnedPod(fmt.Sprint("pod-", i), count, 1)
			for int64(len(k.Free().CPUs)) < count+unit-1 && len(running) > 0 {
				leaving := rapid.IntRange(0, len(running)-1).Draw(t, "leaving")
				k.Remove(running[leaving].UID)
				running = slices.Delete(running, leaving, leaving+1)
			}
			tried++
			if model, picked := picks(g, k, kubelet.Version, pod); picked != nil {
				result := k.Admit(pod)
				g.Expect(result.Admitted).To(BeTrue(), result.Message)
				g.Expect(picked).To(Equal(model.cpu.layout.set(result.Containers[0].CPUs)), "the kubelet gave %s", result.Containers[0].CPUs)
				followed, running = followed+1, append(running, pod)
			}
		}
	})
	NewWithT(t).Expect(followed).To(BeNumerically(">", tried*9/10))
}

func TestOptionsAreFollowedOnlyOnReleasesThatChooseAlike(t *testing.T) {
	twoZones := kubelet.TwoZones("").Machine
	for name, c := range map[string]struct {
		config       kubelet.Config
		older, since string
	}{
		"by cache":  {pickingConfig(twoZones, topology.OptionPreferUncoreCache), "v1.33.13", "v1.34.0+abc"},
		"by socket": {pickingConfig(twoZones, topology.OptionDistributeCPUsAcrossNUMA, topology.OptionAlignBySocket), "v1.36.8", "v1.37.0"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			k, err := kubelet.New(c.config)
			g.Expect(err).NotTo(HaveOccurred())
			defer k.Close()
			for kubeletVersion, follows := range map[string]bool{"": false, c.older: false, c.since: true} {
				_, picked := picks(g, k, kubeletVersion, kubelet.PinnedPod("pod", 3, 1))
				g.Expect(picked != nil).To(Equal(follows), "version %q", kubeletVersion)
			}
		})
	}
}

// Of five zones with four free CPUs each, the kubelet chooses the first four, and then uses the fifth for the fourth.
func TestADealThatTheKubeletOverwritesIsNotFollowed(t *testing.T) {
	g := NewWithT(t)
	var machine kubelet.Machine
	for zone, cores := range []int{5, 4, 4, 4, 4} {
		machine.Zones = append(machine.Zones, kubelet.Zone{Socket: zone, Cores: cores, Memory: kubelet.GiB})
	}
	k, err := kubelet.New(pickingConfig(machine, topology.OptionDistributeCPUsAcrossNUMA))
	g.Expect(err).NotTo(HaveOccurred())
	defer k.Close()
	pod := kubelet.PinnedPod("pod", 16, 1)
	_, picked := picks(g, k, kubelet.Version, pod)
	g.Expect(picked).To(BeNil())
	g.Expect(k.Admit(pod).Containers[0].CPUs.String()).To(Equal("1-12,17-20"))
}
