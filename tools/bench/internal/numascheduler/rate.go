package numascheduler

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/numarig"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

type rateOptions struct{ nodes, pods, rounds int }

// compareRates has the schedulers take turns on the same nodes, which publish their own topologies for all alike.
func compareRates(ctx context.Context, table *report.Table, ours contender, peers []contender, options rateOptions) error {
	return withRig(ctx, func(rig *numarig.Rig) error {
		if err := parallel.Each(ctx, 0, options.nodes, func(ctx context.Context, i int) error {
			_, err := rig.AddNode(ctx, kubelet.TwoZones(nodeName(i)), true)
			return err
		}); err != nil {
			return err
		}
		rates := map[string][]float64{}
		for range options.rounds {
			for _, who := range slices.Concat(peers, []contender{ours}) {
				rate, err := measureRate(ctx, rig.Cluster, who, options.pods)
				if err != nil {
					return fmt.Errorf("%s: %w", who.name, err)
				}
				rates[who.name] = append(rates[who.name], rate)
			}
		}
		figure := func(who contender) report.Figure {
			rate := report.Median(rates[who.name])
			return report.Figure{Value: 1 / rate, Text: fmt.Sprintf("%.0f pods/s", rate)}
		}
		for _, peer := range peers {
			var target float64
			if peer.blind {
				target = 0.9
			}
			table.Compare(fmt.Sprintf("Bind %d pinned pods on %d nodes, beside %s", options.pods, options.nodes, peer.name), figure(peer), figure(ours), target)
		}
		return nil
	})
}

// measureRate starts a scheduler on a backlog, and times it from its first binding to its last.
func measureRate(ctx context.Context, cluster *testenv.Cluster, who contender, pods int) (float64, error) {
	if err := cluster.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(metav1.NamespaceDefault), client.GracePeriodSeconds(0)); err != nil {
		return 0, err
	}
	if err := parallel.Each(ctx, 0, pods, func(ctx context.Context, _ int) error { return cluster.Client.Create(ctx, newPod(smallPod)) }); err != nil {
		return 0, err
	}
	watch, err := watchPods(ctx, cluster)
	if err != nil {
		return 0, err
	}
	defer watch.Stop()
	scheduler, err := who.start(ctx, cluster, true)
	if err != nil {
		return 0, err
	}
	defer scheduler.Kill()
	if err := watch.until(ctx, watch.decided(pods)); err != nil {
		return 0, fmt.Errorf("%w\n%s", err, scheduler.Tail())
	}
	return float64(pods) / watch.bindings[pods-1].Sub(watch.bindings[0]).Seconds(), nil
}
