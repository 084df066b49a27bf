package explain

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/numa"
)

// explainBound says where a pod is, and what its node's topology shows of it.
func explainBound(ctx context.Context, c client.Reader, pod *corev1.Pod) (*Report, error) {
	binding := &Binding{Node: pod.Spec.NodeName, Phase: pod.Status.Phase, Reason: pod.Status.Reason, Message: pod.Status.Message}
	report := &Report{Pods: []Pod{{Kind: podKind, Namespace: pod.Namespace, Name: pod.Name, Verdict: Bound, Binding: binding}}}
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return report, nil
	}
	cluster, err := numa.Read(ctx, c, binding.Node)
	if err != nil {
		return nil, err
	}
	report.Unread = cluster.Gaps
	if cluster.Gaps.Has(numa.Topologies) {
		return report, nil
	}
	note := "Its node was not found."
	if len(cluster.Nodes) > 0 {
		binding.Containers, note = holdings(cluster.Nodes[0], pod)
	}
	if note != "" {
		report.Pods[0].Notes = []string{note}
	}
	return report, nil
}

// holdings returns what a pod's containers hold, and a note if that is not the whole truth.
func holdings(n *numa.Node, pod *corev1.Pod) (containers []Container, note string) {
	content, _ := n.Ledger.Report() // Trust tells of the error
	switch {
	case content == nil:
		return nil, "Its zones are not known: the node's topology is " + string(n.Trust) + "."
	case !n.Ledger.Concerns(admission.NewPod(pod)):
		return nil, "The kubelet pins nothing of it."
	case !content.Extended:
		return nil, "Its zones are not known: the node's exporter gives only sums."
	}
	i := slices.IndexFunc(content.Pods, func(entry topology.Pod) bool {
		return entry.Namespace == pod.Namespace && entry.Name == pod.Name && (entry.UID == "" || entry.UID == pod.UID)
	})
	if i < 0 {
		note = "The node's topology does not show it yet."
	} else {
		for _, held := range content.Pods[i].Containers {
			containers = append(containers, Container{Name: held.Name, Zones: numa.ZoneNames(zonesOf(content, held)), CPUs: held.CPUs.String()})
		}
	}
	if n.Trust == ledger.TrustStale {
		note = "The node's topology is stale."
	}
	return containers, note
}

func zonesOf(content *topology.Node, held topology.Container) topology.ZoneSet {
	zones := held.MemoryZones
	for _, device := range held.Devices {
		zones |= device.Zones
	}
	for _, zone := range content.Zones {
		if slices.ContainsFunc(held.CPUs, func(cpu int) bool { return slices.Contains(zone.AllocatableCPUs, cpu) }) {
			zones |= topology.NewZoneSet(zone.ID)
		}
	}
	return zones
}
