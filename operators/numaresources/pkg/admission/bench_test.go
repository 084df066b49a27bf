package admission_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
)

// BenchmarkPredict is the Filter's work for one node of 128 CPUs.
func BenchmarkPredict(b *testing.B) {
	pods := []*corev1.Pod{
		podOf(container("app", "4", "1Gi")),
		podOf(container("init", "6", "1Gi"), container("sidecar", "1", "1Gi"), container("app", "4", "1Gi")),
	}
	for _, policy := range []topology.Policy{topology.PolicySingleNUMANode, topology.PolicyNone} {
		for _, option := range []string{"", topology.OptionDistributeCPUsAcrossNUMA, topology.OptionPreferUncoreCache} {
			g := NewWithT(b)
			config := kubelet.TwoZones("node")
			config.Machine.Zones[0].Cores, config.Machine.Zones[1].Cores, config.Machine.CoresPerCache = 32, 32, 8
			config.Settings.TopologyManagerPolicy = policy
			if option != "" {
				config.Settings.CPUManagerPolicyOptions = topology.Options{option: "true"}
			}
			k, err := kubelet.New(config)
			g.Expect(err).NotTo(HaveOccurred())
			b.Cleanup(k.Close)
			object := &corev1.Node{}
			object.Status.NodeInfo.KubeletVersion = kubelet.Version
			node := ledger.Snapshot(k.Topology(), object, nil, time.Now()).Node(ledger.WhatIf{})
			for _, pod := range pods {
				asks := admission.NewPod(pod)
				g.Expect(node.Predict(asks).Verdict).To(Equal(admission.Admitted))
				b.Run(fmt.Sprintf("%s/%s/%d init", policy, cmp.Or(option, "default"), len(pod.Spec.InitContainers)), func(b *testing.B) {
					for b.Loop() {
						node.Predict(asks)
					}
				})
			}
		}
	}
}
