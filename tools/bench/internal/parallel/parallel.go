// Package parallel fills a cluster faster than one request at a time would.
package parallel

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Each calls do for every number from first up to end, several at a time.
func Each(ctx context.Context, first, end int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := first; i < end && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}
