package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/numa"
)

// A subject is a pod that looks for a node. It has the name of the workload, if kind names one.
type subject struct {
	kind string
	pod  *corev1.Pod
}

// explainUnbound judges each subject by itself, as if the others did not come.
func explainUnbound(ctx context.Context, c client.Reader, subjects ...subject) (*Report, error) {
	cluster, err := numa.Read(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := cluster.Require(numa.Nodes); err != nil {
		return nil, err
	}
	report := &Report{Unread: cluster.Gaps}
	for _, s := range subjects {
		report.Pods = append(report.Pods, s.judge(cluster))
	}
	return report, nil
}

func (s subject) judge(cluster *numa.Cluster) Pod {
	asks, rules := admission.NewPod(s.pod), newRules(s.pod)
	pod := Pod{
		Kind: s.kind, Namespace: s.pod.Namespace, Name: s.pod.Name,
		Verdict: DoesNotFit, Unchecked: uncheckedRules(s.pod), Notes: notes(s.pod, asks),
	}
	passed := Fits
	if len(cluster.Gaps)+len(pod.Unchecked) > 0 {
		passed = MayFit
	}
	pod.Nodes = make([]Node, len(cluster.Nodes))
	cluster.EachNode(func(i int, n *numa.Node) {
		node := Node{Name: n.Name, Verdict: DoesNotFit, Reason: rules.objection(n)}
		if !cluster.Gaps.Has(numa.Topologies) {
			node.Data = n.Trust
		}
		if node.Reason == "" {
			answer := n.Ledger.Answer(n.Ledger.Model(n.Trust), asks)
			node.Reason, node.Exact = answer.Reason, answer.Exact
			for _, placed := range answer.Placements {
				node.Containers = append(node.Containers, Container{Name: placed.Container, Zones: numa.ZoneNames(placed.Zones())})
			}
		}
		if node.Reason == "" {
			node.Verdict = passed
		}
		pod.Nodes[i] = node
	})
	if slices.ContainsFunc(pod.Nodes, func(n Node) bool { return n.Verdict == passed }) {
		pod.Verdict = passed
	}
	return pod
}

func notes(pod *corev1.Pod, asks *admission.Pod) []string {
	var notes []string
	if !asks.Guaranteed() {
		notes = append(notes, "It is not Guaranteed, so no kubelet pins its CPUs or memory.")
	}
	scheduler := cmp.Or(pod.Spec.SchedulerName, corev1.DefaultSchedulerName)
	if asks.Exclusive() && pod.Spec.NodeName == "" && scheduler == corev1.DefaultSchedulerName {
		notes = append(notes, "It uses the default scheduler, which sees no zones and may pick a node whose kubelet refuses it. Set spec.schedulerName.")
	}
	for _, gate := range pod.Spec.SchedulingGates {
		notes = append(notes, fmt.Sprintf("No scheduler takes it until its scheduling gate %q is removed.", gate.Name))
	}
	return notes
}
