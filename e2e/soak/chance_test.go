package soak_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// glance is the time between two looks at a cluster.
const glance = 250 * time.Millisecond

// fork gives a goroutine dice of its own, so that its throws do not depend on how the others are scheduled.
func fork(dice *rand.Rand) *rand.Rand { return rand.New(rand.NewPCG(dice.Uint64(), dice.Uint64())) }

func oneOf[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func shuffled[T any](dice *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	dice.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func between(dice *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(dice.Int64N(int64(most-least)+1))
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}

// await is testenv.Await for a check that costs too much to repeat at its pace.
func await(ctx context.Context, what string, check func(context.Context) error) error {
	return testenv.Await(ctx, what, func(late context.Context) error {
		err := check(ctx) // so that the last answer is the check's own, not that time is up
		if err != nil {
			sleep(late, 2*glance)
		}
		return err
	})
}
