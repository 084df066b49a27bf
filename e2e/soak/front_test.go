package soak_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

const (
	longestWatchDelay = 3 * time.Second
	// silence is how long a settled cluster must go without a write.
	silence = 5 * time.Second
)

// front is the proxy between a cluster and the pods of one operator's namespace.
type front struct {
	*faultproxy.Proxy
	operator string
	cluster  *testenv.Cluster
	hosted   bool
}

func (f *front) String() string {
	if f.hosted {
		return f.operator + " in the hosted cluster"
	}
	return f.operator
}

// keepDisturbing delays watches and, independently of that, spoils writes, until ctx ends.
func (f *front) keepDisturbing(ctx context.Context, dice *rand.Rand, journal *journal) {
	watchDice, done := fork(dice), make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			f.delayWatches(ctx, watchDice, journal)
			sleep(ctx, between(watchDice, 0, 3*time.Second))
		}
	}()
	errSoak := errors.New("refused by the soak")
	for ctx.Err() == nil {
		refusal := oneOf(dice, apierrors.NewInternalError(errSoak), apierrors.NewServiceUnavailable(errSoak.Error()), apierrors.NewTooManyRequests(errSoak.Error(), 0),
			apierrors.NewForbidden(schema.GroupResource{}, "", errSoak), apierrors.NewTimeoutError(errSoak.Error(), 0))
		for _, spoiler := range shuffled(dice, []spoiler{
			{"refuse a write", faultproxy.Refuse(refusal)},
			{"drop a reply", faultproxy.DropReply},
			{"slow a write", faultproxy.Delay(between(dice, 0, 500*time.Millisecond))},
		}) {
			f.spoilWrites(ctx, dice, journal, spoiler)
			sleep(ctx, between(dice, 0, 3*time.Second))
		}
	}
	<-done
}

type spoiler struct {
	name  string
	fault faultproxy.Fault
}

func (f *front) spoilWrites(ctx context.Context, dice *rand.Rand, journal *journal, spoiler spoiler) {
	share, picks := oneOf(dice, 0.2, 0.5, 1), fork(dice) // the proxy matches one request at a time
	defer f.Inject(func(r faultproxy.Request) bool {
		hit := ctx.Err() == nil && r.IsWrite() && picks.Float64() < share
		if hit {
			journal.note(spoiler.name, fmt.Sprintf("%s: %s", f, r))
		}
		return hit
	}, spoiler.fault)()
	sleep(ctx, between(dice, time.Second, 4*time.Second))
}

// delayWatches makes some kinds late, so that an operator's caches disagree with each other too.
func (f *front) delayWatches(ctx context.Context, dice *rand.Rand, journal *journal) {
	watched := sets.New[string]()
	for _, request := range f.Requests(isWatch) {
		watched.Insert(request.Resource)
	}
	picks := fork(dice)
	late := slices.DeleteFunc(sets.List(watched), func(string) bool { return picks.IntN(2) == 0 })
	delay := between(dice, 0, longestWatchDelay)
	journal.note("delay watches", fmt.Sprintf("%s: %v by %s", f, late, delay))
	for _, resource := range late {
		f.DelayWatches(resource, delay)
		defer f.DelayWatches(resource, 0)
	}
	sleep(ctx, between(dice, time.Second, 6*time.Second))
}

// awaitSilence allows for the writes that follow a start or were being retried, but not for a loop.
func (w *world) awaitSilence(ctx context.Context, length time.Duration) error {
	return await(ctx, fmt.Sprint(length, " without a write"), func(ctx context.Context) error {
		before := make([]int, len(w.fronts))
		for i, front := range w.fronts {
			before[i] = front.Count(faultproxy.Writes)
		}
		for end := time.Now().Add(length); time.Now().Before(end) && ctx.Err() == nil; {
			sleep(ctx, time.Second)
			for i, front := range w.fronts {
				if writes := front.Requests(faultproxy.Writes)[before[i]:]; len(writes) > 0 {
					return fmt.Errorf("%s: %v", front, writes)
				}
			}
		}
		return ctx.Err()
	})
}
