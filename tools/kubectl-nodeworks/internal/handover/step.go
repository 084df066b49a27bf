package handover

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// A wait looks often at first, since most are short.
const (
	firstPause   = 50 * time.Millisecond
	longestPause = time.Second
)

// step is one line of a plan.
type step struct {
	summary string
	// warning is what the user must know before agreeing to the step.
	warning string
	// check returns nil if the step is done, and a pendingError if it is not.
	check func(context.Context) error
	// change is nil for a step that only waits.
	change func(context.Context) error
	// repeats has change called at each look until the step is done, in place of once.
	repeats bool
}

func waiting(summary string, check func(context.Context) error) step {
	return step{summary: summary, check: check}
}

func (s step) warn(format string, args ...any) step {
	s.warning = fmt.Sprintf(format, args...)
	return s
}

// pendingError says what a step still lacks.
type pendingError string

func (e pendingError) Error() string { return string(e) }

func pendingf(format string, args ...any) error { return pendingError(fmt.Sprintf(format, args...)) }

func isPending(err error) bool {
	_, pending := errors.AsType[pendingError](err)
	return pending
}

// stuckError says why waiting is of no use.
type stuckError struct{ pendingError }

func (e stuckError) Unwrap() error { return e.pendingError }

func stuckf(format string, args ...any) error {
	return stuckError{pendingError(fmt.Sprintf(format, args...))}
}

// carryOut returns once the step is done. It tells of each new thing that it waits for.
// A write that fails ends it; a read that fails is tried again, unless it was not allowed.
func (s step) carryOut(ctx context.Context, tell func(waitingFor error)) error {
	var last error
	changed := false
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := s.check(ctx)
		if isPending(err) && s.change != nil && (s.repeats || !changed) {
			if err := s.change(ctx); err != nil && ctx.Err() == nil {
				return err
			}
			changed, err = true, s.check(ctx)
		}
		_, stuck := errors.AsType[stuckError](err)
		if err == nil || stuck || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return err
		}
		if last == nil || ctx.Err() == nil && last.Error() != err.Error() {
			last = err
			tell(err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), last)
		case <-time.After(pause):
		}
	}
}
