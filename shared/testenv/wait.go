package testenv

import (
	"context"
	"fmt"
	"time"
)

// Patience is how long to wait for something that must happen. It is generous because
// it bounds only failures: no test measures speed.
const Patience = 2 * time.Minute

// PollInterval is how often a wait looks again.
const PollInterval = 50 * time.Millisecond

// Await calls check until it returns nil. Past Patience, the error names what was awaited and check's last answer.
func Await(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w: %w", what, ctx.Err(), err)
		case <-time.After(PollInterval):
		}
	}
}
