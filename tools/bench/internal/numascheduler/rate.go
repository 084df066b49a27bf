package numascheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/numarig"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// backlog is a cluster, and the pods that wait to be bound on it.
type backlog struct {
	nodes, pods int
	node        func(name string) kubelet.Config
	pod         func(index int) *corev1.Pod
	// target is the least share of the default scheduler's rate, or 0.
	target float64
}

var (
	plain = backlog{nodes: 1000, pods: 2000, node: kubelet.TwoZones, pod: func(int) *corev1.Pod { return newPod(smallPod) }, target: 0.9}
	wide  = backlog{nodes: 20, pods: 100, node: eightZones, pod: widePod}
)

// eightZones lets a container span zones, so that the model has all 255 sets of them to weigh.
func eightZones(name string) kubelet.Config {
	const zones, cores = 8, 16
	config := kubelet.TwoZones(name)
	config.Settings.TopologyManagerPolicy = topology.PolicyRestricted
	config.Machine.Zones = nil
	for id := range zones {
		config.Machine.Zones = append(config.Machine.Zones, kubelet.Zone{Socket: id * 2 / zones, Cores: cores, Memory: 64 * kubelet.GiB})
	}
	config.ReservedCPUs = []int{0, zones * cores}
	return config
}

// widePod has twelve pinned containers. No two pods ask for the same, so no answer can be used twice.
func widePod(index int) *corev1.Pod {
	pod := newPod(smallPod)
	for i := range 11 {
		pod.Spec.Containers = append(pod.Spec.Containers, kubelet.PinnedContainer(fmt.Sprint("part-", i), int64(1+(index+i)%4), int64(256+index)*kubelet.MiB))
	}
	return pod
}

// compare has the schedulers take turns on the same nodes, which publish their own topologies for all alike.
func (b backlog) compare(ctx context.Context, run *report.Run, ours contender, peers []contender) error {
	b.nodes, b.pods = run.Sized(b.nodes), run.Sized(b.pods)
	return withRig(ctx, func(rig *numarig.Rig) error {
		if err := parallel.Each(ctx, 0, b.nodes, func(ctx context.Context, i int) error {
			_, err := rig.AddNode(ctx, b.node(nodeName(i)), true)
			return err
		}); err != nil {
			return err
		}
		turns := map[string][]turn{}
		for range run.Rounds {
			for _, who := range slices.Concat(peers, []contender{ours}) {
				result, err := b.bind(ctx, rig.Cluster, who)
				if err != nil {
					return fmt.Errorf("%s: %w", who.name, err)
				}
				turns[who.name] = append(turns[who.name], result)
			}
		}
		median := func(who contender) turn {
			return slices.SortedFunc(slices.Values(turns[who.name]), func(a, b turn) int { return cmp.Compare(a.rate, b.rate) })[run.Rounds/2]
		}
		work := fmt.Sprintf("Bind %d pinned pods on %d nodes", b.pods, b.nodes)
		run.AddCost("The scheduler", b.pods, "pods", median(ours).usage)
		if len(peers) == 0 {
			run.Add(report.Row{Work: work, Ours: median(ours).figure().Text})
		}
		for _, peer := range peers {
			var target float64
			if peer.blind {
				target = b.target
				run.AddCost("For comparison, the default scheduler", b.pods, "pods", median(peer).usage)
			}
			run.Compare(work+", beside "+peer.name, median(peer).figure(), median(ours).figure(), target)
		}
		refused := 0
		for _, t := range turns[ours.name] {
			refused += t.refused
		}
		addRefusals(run, refused)
		return nil
	})
}

// turn is how one scheduler did on a backlog.
type turn struct {
	rate    float64
	refused int
	usage   testenv.Usage
}

func (t turn) figure() report.Figure {
	return report.Figure{Value: 1 / t.rate, Text: fmt.Sprintf("%.0f pods/s", t.rate)}
}

// bind starts a scheduler on the backlog, and times it from its first binding to its last.
func (b backlog) bind(ctx context.Context, cluster *testenv.Cluster, who contender) (turn, error) {
	if err := cluster.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(metav1.NamespaceDefault), client.GracePeriodSeconds(0)); err != nil {
		return turn{}, err
	}
	if err := parallel.Each(ctx, 0, b.pods, func(ctx context.Context, i int) error { return cluster.Client.Create(ctx, b.pod(i)) }); err != nil {
		return turn{}, err
	}
	watch, err := watchPods(ctx, cluster)
	if err != nil {
		return turn{}, err
	}
	defer watch.Stop()
	who.unlimited = true
	scheduler, err := who.start(ctx, cluster)
	if err != nil {
		return turn{}, err
	}
	defer stop(scheduler)
	if err := watch.until(ctx, watch.decided(b.pods)); err != nil {
		return turn{}, fmt.Errorf("%w\n%s", err, scheduler.Tail())
	}
	usage, err := scheduler.Usage()
	return turn{rate: float64(b.pods) / watch.bindings[b.pods-1].Sub(watch.bindings[0]).Seconds(), refused: len(watch.failed), usage: usage}, err
}
