package controller

import (
	"context"
	"errors"
)

// scaleError is a failure that the set's status shows. Its message holds no random name, so it is the same on each retry.
type scaleError struct {
	reason, message string
	// final means that a retry would do harm, so only a change to the set's spec ends it.
	final bool
}

func (e *scaleError) Error() string { return e.message }

// scale carries out the plan, unless an earlier failure says to wait, and leaves p.plan as things then stand.
func (p *pass) scale(ctx context.Context) error {
	if failure := p.memory.failure; failure != nil && failure.generation != p.set.Generation {
		p.memory.failure = nil
	}
	if p.plan.Settled() {
		if p.plan.Selector != nil {
			p.memory.settle()
		}
		return nil
	}
	if p.memory.backingOff(p.clock.Now()) {
		if !p.memory.failure.final {
			p.wake(p.memory.failure.retryAt)
		}
		return nil
	}

	err := p.carryOut(ctx)
	if failed, ok := errors.AsType[*scaleError](err); ok {
		p.memory.recordFailure(failed, p.set.Generation, p.clock.Now())
	} else if err == nil {
		p.memory.settle()
	}
	return err
}

// carryOut stops at a failed adoption, because until each orphan is ours or another's the count is not known.
func (p *pass) carryOut(ctx context.Context) error {
	for _, step := range []func(context.Context) error{p.adopt, p.create, p.delete} {
		err := step(ctx)
		p.assess()
		if err != nil {
			return err
		}
	}
	return nil
}
