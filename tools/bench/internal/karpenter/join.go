package karpenter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

const (
	// joinInterval lets 500 nodes join in 10 s, which is about all that an API server takes on two cores.
	joinInterval  = 20 * time.Millisecond
	ec2Latency    = 50 * time.Millisecond
	callLimit     = 25
	approvalLimit = time.Second
)

// measureOneCluster measures rest, rotations, and a large scale-up.
func (r *rig) measureOneCluster(ctx context.Context) error {
	hosted, class, err := r.addCluster(ctx, "large")
	if err != nil {
		return err
	}
	if r.run.Size == 1 {
		if err := errors.Join(r.measureRest(ctx), r.measureRotation(ctx, hosted, class)); err != nil {
			return err
		}
	}
	return r.measureJoin(ctx, hosted.Guest, r.run.Sized(500))
}

func (r *rig) measureJoin(ctx context.Context, guest *sim.Guest, nodes int) error {
	r.AWS.Change(func(aws *sim.Behaviour) { aws.Latency = ec2Latency })
	requests := r.Releases.RegistryRequests.Load()
	var waits []time.Duration
	var took time.Duration
	usage, err := report.Spent(r.operator, func() (err error) {
		waits, took, err = r.join(ctx, guest, nodes, time.Duration(nodes)*joinInterval, byOperator)
		return err
	})
	if err != nil {
		return err
	}
	r.run.AddCost("Nodes join, 50 a second", nodes, "nodes", usage)
	calls, worst := r.AWS.Calls("DescribeInstances"), slices.Max(waits)
	work := fmt.Sprintf("%d nodes join in %s: ", nodes, report.Seconds(took).Text)
	r.run.Add(report.Row{Work: work + "EC2 calls", Peer: strconv.Itoa(len(waits)), Ours: strconv.Itoa(calls), Target: fmt.Sprint("<= ", callLimit), Missed: calls > callLimit})
	r.run.Add(report.Row{
		Work: work + "CSR approved, median and worst", Ours: medianAndWorst(waits),
		Target: "< " + report.Seconds(approvalLimit).Text, Missed: worst >= approvalLimit,
	})

	if err := errors.Join(guest.Client.DeleteAllOf(ctx, &corev1.Node{}), guest.Client.DeleteAllOf(ctx, &karpv1.NodeClaim{}), pause(ctx, 3*time.Second)); err != nil {
		return err
	}
	requests = r.Releases.RegistryRequests.Load() - requests
	r.run.Add(report.Row{
		Work: fmt.Sprintf("registry requests while %d nodes come and go", nodes), Peer: "a fetch for each event", Ours: fmt.Sprint(requests),
		Target: "0", Missed: requests > 0, AtAnySize: true,
	})
	if r.run.Alone {
		return nil
	}
	return r.measureFloor(ctx, guest, nodes)
}

// measureFloor ends the operator, and shows how long CSRs wait for the API server alone.
func (r *rig) measureFloor(ctx context.Context, guest *sim.Guest, nodes int) error {
	if err := r.operator.Stop(); err != nil {
		return err
	}
	waits, _, err := r.join(ctx, guest, nodes, time.Duration(nodes)*joinInterval, onSight)
	if err == nil {
		r.run.Add(report.Row{Work: "For comparison, a client that approves each CSR on sight", Ours: medianAndWorst(waits)})
	}
	return err
}

func medianAndWorst(times []time.Duration) string {
	return fmt.Sprintf("%d ms, %d ms", report.Median(times).Milliseconds(), slices.Max(times).Milliseconds())
}

// join starts nodes evenly over a window, and returns how long each CSR waited and how long it all took.
// A claim learns its instance only just before the CSR comes, so no lookup can be made ahead.
func (r *rig) join(ctx context.Context, guest *sim.Guest, nodes int, window time.Duration, approved approver) ([]time.Duration, time.Duration, error) {
	claim := func(i int) string { return fmt.Sprint("node-", i) }
	if err := parallel.Each(ctx, 0, nodes, func(ctx context.Context, i int) error { return guest.Claim(ctx, claim(i), sim.Instance{}) }); err != nil {
		return nil, 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, window+testenv.Patience)
	defer cancel()
	desk, err := watchApprovals(ctx, guest, approved)
	if err != nil {
		return nil, 0, err
	}
	var joins errgroup.Group
	began := time.Now()
	for i := range nodes {
		time.Sleep(time.Until(began.Add(window * time.Duration(i) / time.Duration(nodes))))
		joins.Go(func() error {
			instance := r.AWS.Launch()
			if err := guest.RecordLaunch(ctx, claim(i), instance); err != nil {
				return err
			}
			if err := desk.obtain(ctx, sim.ClientApplication(instance)); err != nil {
				return err
			}
			if err := guest.Register(ctx, claim(i), instance); err != nil {
				return err
			}
			return desk.obtain(ctx, sim.ServingApplication(instance))
		})
	}
	err = joins.Wait()
	return desk.waits, time.Since(began), err
}
