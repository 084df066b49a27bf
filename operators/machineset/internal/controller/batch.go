package controller

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxBatch bounds the writes that a set gets before it is read again.
	maxBatch = 128
	// maxUnderWay bounds one set's concurrent writes. More would only queue in the API server, ahead of other sets' requests.
	maxUnderWay = 64
	// sharedSlots bounds the writes under way for all sets together, beyond one for each.
	sharedSlots = 192
	// turn is how long a pass goes on starting batches before it reports its status and queues again.
	turn = 5 * time.Second
	// writeTimeout is below the manager's 30 s for shutting down, which ends with giving up the Lease.
	writeTimeout = 25 * time.Second
)

// inBatches calls write for 0 to count-1, in concurrent batches of 1, 2, 4 and so on, so that a request
// that is bound to fail is sent once. It stops after a batch in which one failed, and when the set changes.
func (p *pass) inBatches(ctx context.Context, action string, count int, write func(ctx context.Context, i int) error) error {
	for next, size := 0, 1; next < count; size = min(2*size, maxBatch) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if next > 0 {
			if p.clock.Since(p.started) > turn {
				return errPlanAgain
			}
			if err := p.confirmSet(ctx); err != nil {
				return err
			}
		}
		errs := p.runBatch(ctx, min(size, count-next), func(ctx context.Context, i int) error { return write(ctx, next+i) })
		countWrites(action, errs)
		if err := gravest(errs); err != nil {
			return err
		}
		next += len(errs)
	}
	return nil
}

// runBatch makes up to size writes, starting none after one has failed, and returns the outcome of each.
// It takes only slots that are free, and needs none for one write at a time, so no set ever waits for another.
func (p *pass) runBatch(ctx context.Context, size int, write func(ctx context.Context, i int) error) []error {
	extra := 0
	for extra < min(size, maxUnderWay)-1 && p.slots.TryAcquire(1) {
		extra++
	}
	defer p.slots.Release(int64(extra))

	starting, stop := context.WithDeadline(ctx, p.started.Add(turn))
	defer stop()
	errs := make([]error, size)
	var writers sync.WaitGroup
	var taken atomic.Int64
	taken.Store(int64(1 + extra))
	for first := range 1 + extra {
		writers.Go(func() {
			for i := first; i < size; i = int(taken.Add(1)) - 1 {
				if errs[i] = seeThrough(ctx, i, write); errs[i] != nil {
					stop()
				}
				if starting.Err() != nil {
					return
				}
			}
		})
	}
	writers.Wait()
	return errs[:min(size, int(taken.Load()))]
}

// seeThrough finishes a write even on shutdown. Cut off, it could land after the next leader has counted.
func seeThrough(ctx context.Context, i int, write func(ctx context.Context, i int) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	return write(ctx, i)
}

// gravest returns the first failure, or else errPlanAgain if a write lost a race.
func gravest(errs []error) error {
	var lostRace error
	for _, err := range errs {
		if errors.Is(err, errPlanAgain) {
			lostRace = err
		} else if err != nil {
			return err
		}
	}
	return lostRace
}
