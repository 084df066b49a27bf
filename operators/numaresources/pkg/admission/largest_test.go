package admission_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/oracle"
)

// The kubelet admits the largest pod, and trying every size finds none larger that the model admits.
func TestLargestPod(t *testing.T) {
	const machines = 40
	for i, mode := range oracle.Modes() {
		t.Run(mode.String(), func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			var withRoom int
			for seed := range uint64(machines) {
				random := rand.New(rand.NewPCG(seed, uint64(i)))
				k, model := partlyFilled(t, random, mode)
				limit := admission.Size{CPUs: 4 + random.Int64N(30), Memory: (2 + random.Int64N(24)) * kubelet.GiB}
				largest, found := model.Largest(limit)
				g.Expect(largest).To(Equal(largestByTrial(model, limit)), "seed %d", seed)
				if found {
					withRoom++
					result := k.Admit(kubelet.PinnedPod("largest", largest.CPUs, largest.Memory))
					g.Expect(result.Admitted).To(BeTrue(), "seed %d: %v: %s", seed, largest, result.Message)
				}
			}
			g.Expect(withRoom).To(BeNumerically(">", machines/2))
		})
	}
}

// partlyFilled returns a random machine with some pods. All its amounts of memory are whole GiB.
func partlyFilled(t *testing.T, random *rand.Rand, mode oracle.Mode) (*kubelet.Kubelet, *admission.Node) {
	t.Helper()
	config := kubelet.TwoZones("node")
	config.IgnoreNodeTotals, config.ReservedCPUs, config.ReservedMemory = true, []int{0}, map[int]int64{0: kubelet.GiB}
	config.Settings.TopologyManagerPolicy, config.Settings.TopologyManagerScope = mode.Policy, mode.Scope
	config.Settings.CPUManagerPolicyOptions = topology.Options{topology.OptionFullPCPUsOnly: fmt.Sprint(random.IntN(3) == 0)}
	config.Machine.Zones = nil
	for socket := range 1 + random.IntN(3) {
		config.Machine.Zones = append(config.Machine.Zones, kubelet.Zone{Socket: socket, Cores: 4, Memory: 8 * kubelet.GiB})
	}
	k, err := kubelet.New(config)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(k.Close)
	var running []*corev1.Pod
	for i := range random.IntN(4) {
		pod := kubelet.PinnedPod(fmt.Sprint("pod-", i), 1+random.Int64N(9), (1+random.Int64N(9))*kubelet.GiB)
		if k.Admit(pod).Admitted {
			pod.Status.Phase = corev1.PodRunning
			running = append(running, pod)
		}
	}
	return k, ledger.Snapshot(k.Topology(), nil, running, time.Now()).Node(ledger.WhatIf{})
}

func largestByTrial(model *admission.Node, limit admission.Size) admission.Size {
	for cpus := limit.CPUs; cpus > 0; cpus-- {
		for memory := limit.Memory; memory > 0; memory -= kubelet.GiB {
			if model.Predict(admission.NewPod(kubelet.PinnedPod("trial", cpus, memory))).Verdict == admission.Admitted {
				return admission.Size{CPUs: cpus, Memory: memory}
			}
		}
	}
	return admission.Size{}
}
