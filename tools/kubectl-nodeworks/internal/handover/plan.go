package handover

import (
	"context"
	"fmt"
	"slices"
)

// plan is what a move has to do.
type plan struct {
	hostedCluster string
	steps         []step
	// obstacles keep the move from changing anything, and from counting as complete.
	obstacles []string
	// warnings concern the move as a whole.
	warnings []string
	// causes are the errors behind warnings. They are kept apart because their words change from one try to the next.
	causes []error
}

func (p *plan) add(steps ...step) { p.steps = append(p.steps, steps...) }

func (p *plan) refuse(format string, args ...any) {
	p.obstacles = append(p.obstacles, fmt.Sprintf(format, args...))
}

func (p *plan) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// dropWhatIsDone keeps every wait that follows an open step, since that step may unsettle what it waits for.
func (p *plan) dropWhatIsDone(ctx context.Context) error {
	var open []step
	for _, s := range p.steps {
		if s.change == nil && len(open) > 0 {
			open = append(open, s)
		} else if err := s.check(ctx); isPending(err) {
			open = append(open, s)
		} else if err != nil {
			return err
		}
	}
	for _, s := range open {
		if s.warning != "" {
			p.warnings = append(p.warnings, s.warning)
		}
	}
	p.steps = open
	return nil
}

func (p *plan) changesAnything() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.change != nil })
}

// covers reports whether consent to this plan holds for a later one.
func (p *plan) covers(later *plan) bool {
	isNewChange := func(s step) bool {
		return s.change != nil && !slices.ContainsFunc(p.steps, func(agreed step) bool { return agreed.summary == s.summary })
	}
	isNewWarning := func(warning string) bool { return !slices.Contains(p.warnings, warning) }
	return !slices.ContainsFunc(later.steps, isNewChange) && !slices.ContainsFunc(later.warnings, isNewWarning)
}
