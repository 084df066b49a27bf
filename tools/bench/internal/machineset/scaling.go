package machineset

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// writeDelay stands for webhooks and an etcd quorum.
const writeDelay = 20 * time.Millisecond

type scaling func(context.Context, *trial, []*machinev1.MachineSet) (time.Duration, error)

// compareScaling adds a row for work that starts from empty sets.
func (b *bench) compareScaling(ctx context.Context, title string, factor float64, setCount int, work scaling) error {
	ofStock, ofOurs, err := inTurn(b.rounds, func(who contender) (time.Duration, error) {
		return onFreshSets(ctx, b, who, setCount, func(t *trial, sets []*machinev1.MachineSet) (time.Duration, error) {
			t.proxy.Inject(faultproxy.Writes, faultproxy.Delay(writeDelay))
			return work(ctx, t, sets)
		})
	})
	if err == nil {
		b.table.Compare(title, report.Seconds(report.Median(ofStock)), report.Seconds(report.Median(ofOurs)), b.target(factor))
	}
	return err
}

func (b *bench) oneLargeSet(ctx context.Context) error {
	machines := b.sized(500)
	if err := b.compareScaling(ctx, fmt.Sprintf("One set, 0 to %d Machines", machines), 10, 1, growEachTo(machines)); err != nil {
		return err
	}
	return b.compareScaling(ctx, "A second set asks for 1 Machine meanwhile", 40, 2, askMeanwhile(machines))
}

func (b *bench) manySets(ctx context.Context) error {
	sets := b.sized(100)
	return b.compareScaling(ctx, fmt.Sprintf("%d sets, 0 to 10 each", sets), 8, sets, growEachTo(10))
}

// growEachTo times from the first request to /scale until the last Machine is stored.
func growEachTo(replicas int) scaling {
	return func(ctx context.Context, t *trial, sets []*machinev1.MachineSet) (time.Duration, error) {
		began := time.Now()
		if err := parallel.Each(ctx, 0, len(sets), func(ctx context.Context, i int) error {
			return sim.Scale(ctx, t.Client, sets[i], int32(replicas))
		}); err != nil {
			return 0, err
		}
		ended, err := until(ctx, "the Machines", func() bool { return t.made() >= replicas*len(sets) })
		if err != nil {
			return 0, err
		}
		return ended.Sub(began), t.awaitSets(ctx, func(set *machinev1.MachineSet) bool { return int(set.Status.Replicas) == replicas })
	}
}

// askMeanwhile times the second set's one Machine, asked for 300 ms after the first set's many.
func askMeanwhile(many int) scaling {
	return func(ctx context.Context, t *trial, sets []*machinev1.MachineSet) (time.Duration, error) {
		if err := sim.Scale(ctx, t.Client, sets[0], int32(many)); err != nil {
			return 0, err
		}
		time.Sleep(300 * time.Millisecond)
		began := time.Now()
		if err := sim.Scale(ctx, t.Client, sets[1], 1); err != nil {
			return 0, err
		}
		ofSecond := func(r faultproxy.Request) bool {
			return creates(r) && r.Code == http.StatusCreated && bytes.Contains(r.Body, []byte(sets[1].Name))
		}
		ended, err := until(ctx, "the second set's Machine", func() bool { return t.proxy.Count(ofSecond) > 0 })
		return ended.Sub(began), err
	}
}
