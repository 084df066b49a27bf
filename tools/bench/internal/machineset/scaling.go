package machineset

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/parallel"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// writeDelay stands for webhooks and an etcd quorum.
const writeDelay = 20 * time.Millisecond

// scaling is work that starts from empty sets.
type scaling struct {
	// part names the work in the files of profiles.
	part, title string
	// factor is the target.
	factor float64
	sets   int
	work   timedWork
}

type timedWork func(context.Context, *trial, []*machinev1.MachineSet) (time.Duration, error)

// compareScaling adds a row, and returns what ours used.
func (b *bench) compareScaling(ctx context.Context, s scaling) (testenv.Usage, error) {
	theirs, mine, err := b.inTurn(func(who contender) (outcome, error) {
		return onFreshSets(ctx, b, who, s.part, s.sets, func(t *trial, sets []*machinev1.MachineSet) (result outcome, err error) {
			t.proxy.Inject(faultproxy.Writes, faultproxy.Delay(writeDelay))
			result.usage, err = report.Spent(t.controller, func() (err error) {
				result.took, err = s.work(ctx, t, sets)
				return err
			})
			return result, err
		})
	})
	if err == nil {
		b.Compare(s.title, theirs.figure(timeTaken), timeTaken(&mine), s.factor)
	}
	return mine.usage, err
}

// compareGrowing takes sets from no Machines to that many each.
func (b *bench) compareGrowing(ctx context.Context, part string, factor float64, sets, replicas int) error {
	title := fmt.Sprintf("%d sets, 0 to %d each", sets, replicas)
	if sets == 1 {
		title = fmt.Sprintf("One set, 0 to %d Machines", replicas)
	}
	usage, err := b.compareScaling(ctx, scaling{part: part, title: title, factor: factor, sets: sets, work: growEachTo(replicas)})
	if err != nil {
		return err
	}
	b.AddCost("Scaling up: "+part, sets*replicas, "Machines", usage)
	if factor == 0 || b.Alone {
		return nil
	}
	return b.measureFloor(ctx, sets, replicas)
}

func (b *bench) oneLargeSet(ctx context.Context) error {
	machines := b.Sized(500)
	if err := b.compareGrowing(ctx, "one-set", 10, 1, machines); err != nil {
		return err
	}
	_, err := b.compareScaling(ctx, scaling{part: "second-set", title: "A second set asks for 1 Machine meanwhile", factor: 40, sets: 2, work: askMeanwhile(machines)})
	return err
}

func (b *bench) manySets(ctx context.Context) error {
	return b.compareGrowing(ctx, "many-sets", 8, b.Sized(100), 10)
}

// growEachTo times from the first request to /scale until the last Machine is stored.
func growEachTo(replicas int) timedWork {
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
		return ended.Sub(began), t.awaitSets(ctx, sets, func(set *machinev1.MachineSet) bool { return int(set.Status.Replicas) == replicas })
	}
}

// askMeanwhile times the second set's one Machine, asked for 300 ms after the first set's many.
func askMeanwhile(many int) timedWork {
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
