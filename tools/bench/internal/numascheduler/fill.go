package numascheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/numarig"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// With these sizes a zone strands at most 2 of its 30 CPUs, so 90% fits whatever a scheduler chooses.
const (
	smallPod, largePod = 2, 4
	fillNodes          = 20
	nodeCPUs           = 60

	churnFor      = time.Minute
	churnInterval = 500 * time.Millisecond
)

// filling is one contender's turn at filling nodes of its own.
type filling struct {
	*numarig.Rig
	watch  *podWatch
	random *rand.Rand
	nodes  []*numarig.Node
	// created counts all pods; large are those of the burst that can end.
	created int
	large   []*corev1.Pod

	burst, refill time.Duration
	burstPods     int
	// usage is the scheduler's, in the burst.
	usage testenv.Usage
}

func compareBursts(ctx context.Context, run *report.Run, ours contender, peers []contender) error {
	nodes := run.Sized(fillNodes)
	mine, err := medianBurst(ctx, run, ours, nodes)
	if err != nil {
		return err
	}
	run.AddCost("The scheduler", mine.burstPods, "pods", mine.usage)
	work := fmt.Sprintf("A burst of %d pods fills %d nodes to 90%%", mine.burstPods, nodes)
	if len(peers) == 0 {
		run.Add(report.Row{Work: work, Ours: report.Seconds(mine.burst).Text})
	}
	for _, peer := range peers {
		// With no limit and no exporters, the default scheduler shows what the API server allows.
		peer.unlimited = peer.blind
		theirs, err := medianBurst(ctx, run, peer, nodes)
		if err != nil {
			return err
		}
		target := 5.0
		if peer.blind {
			target = 0
		}
		run.Compare(work+", beside "+peer.name, report.Seconds(theirs.burst), report.Seconds(mine.burst), target)
		run.Add(report.Row{Work: "  Pods that a kubelet refused", Peer: strconv.Itoa(len(theirs.watch.failed))})
	}
	addRefusals(run, len(mine.watch.failed))
	return nil
}

func addRefusals(run *report.Run, refused int) {
	run.Add(report.Row{Work: "Pods of ours that a kubelet refused", Ours: strconv.Itoa(refused), Target: "0", Missed: refused > 0, AtAnySize: true})
}

// medianBurst returns the round of median time, or one in which a pod was refused.
func medianBurst(ctx context.Context, run *report.Run, who contender, nodes int) (*filling, error) {
	var rounds []*filling
	for range run.Rounds {
		f, err := fill(ctx, who, nodes, false)
		if err != nil || len(f.watch.failed) > 0 {
			return f, err
		}
		rounds = append(rounds, f)
	}
	slices.SortFunc(rounds, func(a, b *filling) int { return cmp.Compare(a.burst, b.burst) })
	return rounds[len(rounds)/2], nil
}

func compareRefills(ctx context.Context, run *report.Run, ours contender, peers []contender) error {
	nodes := run.Sized(fillNodes)
	mine, err := fill(ctx, ours, nodes, true)
	if err != nil {
		return err
	}
	var stock report.Figure
	if i := slices.IndexFunc(peers, func(peer contender) bool { return !peer.blind }); i >= 0 {
		theirs, err := fill(ctx, peers[i], nodes, true)
		if err != nil {
			return err
		}
		stock = report.Seconds(theirs.refill)
	}
	run.Compare(fmt.Sprintf("Room freed on %d full nodes until a waiting pod is bound, mean", nodes), stock, report.Seconds(mine.refill), 5)
	addRefusals(run, len(mine.watch.failed))
	return nil
}

func fill(ctx context.Context, who contender, nodes int, churn bool) (*filling, error) {
	f := &filling{random: rand.New(rand.NewPCG(1, 1))}
	return f, withRig(ctx, func(rig *numarig.Rig) error {
		f.Rig = rig
		if err := f.addNodes(ctx, who, nodes); err != nil {
			return err
		}
		scheduler, err := who.start(ctx, f.Cluster)
		if err != nil {
			return err
		}
		defer stop(scheduler)
		if f.watch, err = watchPods(ctx, f.Cluster); err != nil {
			return err
		}
		defer f.watch.Stop()
		// One pod shows that the scheduler is up.
		if err = f.run(ctx, []int64{smallPod}); err == nil {
			f.usage, err = report.Spent(scheduler, func() error { return f.measureBurst(ctx) })
		}
		if err == nil && churn {
			err = f.measureChurn(ctx)
		}
		if err != nil {
			return fmt.Errorf("%s: %w\n%s", who.name, err, scheduler.Tail())
		}
		return nil
	})
}

func (f *filling) addNodes(ctx context.Context, who contender, count int) error {
	for i := range count {
		config := kubelet.TwoZones(nodeName(i))
		config.Machine.Zones[0].Cores, config.Machine.Zones[1].Cores = 16, 16
		config.ReservedCPUs = []int{0, 16, 32, 48}
		node, err := f.AddNode(ctx, config, false)
		if err == nil && !who.blind {
			err = node.StartExporter(ctx, who.exporter, f.Cluster.Config)
		}
		if err != nil {
			return err
		}
		f.nodes = append(f.nodes, node)
	}
	return nil
}

// run creates pods of these sizes at once, and waits until each runs or is refused.
func (f *filling) run(ctx context.Context, sizes []int64) error {
	pods := make([]*corev1.Pod, len(sizes))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return parallel.Each(ctx, 0, len(sizes), func(ctx context.Context, i int) error {
			pods[i] = newPod(sizes[i])
			return f.Cluster.Client.Create(ctx, pods[i])
		})
	})
	f.created += len(sizes)
	group.Go(func() error { return f.watch.until(ctx, f.watch.decided(f.created)) })
	if err := group.Wait(); err != nil {
		return err
	}
	for i, pod := range pods {
		if sizes[i] == largePod && f.watch.running.Has(pod.Name) {
			f.large = append(f.large, pod)
		}
	}
	return nil
}

func (f *filling) measureBurst(ctx context.Context) error {
	var sizes []int64
	for left := int64(len(f.nodes)*nodeCPUs*9/10 - smallPod); left >= smallPod; left -= sizes[len(sizes)-1] {
		sizes = append(sizes, min(left, []int64{smallPod, largePod}[f.random.IntN(2)]))
	}
	began := time.Now()
	err := f.run(ctx, sizes)
	f.burst, f.burstPods = time.Since(began), len(sizes)
	return err
}

// measureChurn fills the last tenth, so that each pod that arrives must wait for one of its size to end.
func (f *filling) measureChurn(ctx context.Context) error {
	free := 0
	for _, node := range f.nodes {
		free += len(node.Kubelet.Free().CPUs)
	}
	if err := f.run(ctx, slices.Repeat([]int64{smallPod}, free/smallPod)); err != nil {
		return err
	}
	f.random.Shuffle(len(f.large), func(i, j int) { f.large[i], f.large[j] = f.large[j], f.large[i] })
	ending := f.large[:min(len(f.large), int(churnFor/churnInterval))]
	if len(ending) == 0 {
		return errors.New("no pod runs that could end")
	}

	var freed []time.Time
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		ticks := time.Tick(churnInterval)
		for _, pod := range ending {
			if err := f.Cluster.Client.Create(ctx, newPod(largePod)); err != nil {
				return err
			}
			<-ticks
			freed = append(freed, time.Now())
			if err := f.Cluster.Client.Delete(ctx, pod); err != nil {
				return err
			}
			// Arrivals fall between the ends, so that nothing but the freed room wakes a pod.
			time.Sleep(churnInterval / 2)
		}
		return nil
	})
	group.Go(func() error { return f.watch.until(ctx, f.watch.decided(f.created+len(ending))) })
	if err := group.Wait(); err != nil {
		return err
	}
	// The mean is the same whichever pod took which room.
	for i, bound := range f.watch.bindings[f.created:] {
		f.refill += bound.Sub(freed[i]) / time.Duration(len(freed))
	}
	return nil
}
