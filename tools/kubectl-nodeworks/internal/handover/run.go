package handover

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// run is one call of a move. Its plan and progress go to standard error, beside the question, and its result to standard output.
type run struct {
	move
	planner planner
	cluster *cluster

	command *cobra.Command
	consent *plugin.Consent
	format  *plugin.Format
	dryRun  bool
	timeout time.Duration
}

func (r *run) start(ctx context.Context) error {
	p, err := r.plan(ctx)
	if err != nil {
		return err
	}
	outcome := newReport(r.move, p)
	if outcome.Result != planned || r.dryRun {
		return r.finish(outcome, nil)
	}
	r.tell(outcome.WriteText)
	if p.changesAnything() {
		if p, err = r.agree(ctx, p); err != nil {
			outcome.Result = failed
			if _, saidNo := errors.AsType[cli.ExitError](err); saidNo {
				outcome.Result = declined
			}
			return r.finish(outcome, err)
		}
		if outcome = newReport(r.move, p); outcome.Result != planned {
			return r.finish(outcome, nil)
		}
	}
	outcome.Result = completed
	if err = r.carryOut(ctx, p, outcome); err != nil {
		outcome.Result = failed
		err = fmt.Errorf("%w\nThe steps before it stay done. Run %s again to go on, or %s to go back", err, r.direction, r.opposite())
	}
	return r.finish(outcome, err)
}

func (r *run) opposite() direction {
	if r.direction == takeover {
		return handback
	}
	return takeover
}

// planTimeout is apart from --timeout, which may be too short even to read the cluster.
const planTimeout = 2 * time.Minute

func (r *run) plan(ctx context.Context) (*plan, error) {
	ctx, cancel := context.WithTimeout(ctx, planTimeout)
	defer cancel()
	p := &plan{}
	if err := r.planner(ctx, r.cluster, p); err != nil {
		return nil, err
	}
	return p, p.dropWhatIsDone(ctx)
}

// agree asks, and then plans again: the answer may have taken hours.
func (r *run) agree(ctx context.Context, shown *plan) (*plan, error) {
	if err := r.consent.Ask(r.command, "Go ahead?"); err != nil {
		return nil, err
	}
	current, err := r.plan(ctx)
	if err == nil && len(current.obstacles) == 0 && !shown.covers(current) {
		err = cli.ExitError{Code: cli.ExitNo, Message: "nothing was changed, because the cluster no longer fits the plan shown; run the command again"}
	}
	return current, err
}

func (r *run) carryOut(ctx context.Context, p *plan, outcome *report) error {
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, fmt.Errorf("timed out after %s", r.timeout))
	defer cancel()
	for i, s := range p.steps {
		r.tell(func(text *plugin.Text) { text.Linef("[%d/%d] %s", i+1, len(p.steps), s.summary) })
		if err := s.carryOut(ctx, func(waitingFor error) {
			r.tell(func(text *plugin.Text) { text.Linef("      %s", waitingFor) })
		}); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		outcome.Steps[i].Done = true
	}
	// What manages an object, or someone in another shell, may have put it back meanwhile.
	for i, s := range p.steps {
		if s.change != nil && isPending(s.check(ctx)) {
			outcome.Steps[i].Done = false
			return fmt.Errorf("step %d was undone by someone else: %s", i+1, s.summary)
		}
	}
	return nil
}

func (r *run) tell(write func(*plugin.Text)) {
	text := plugin.NewText(r.command.ErrOrStderr())
	write(text)
	_ = text.Flush() // A closed terminal is no reason to stop halfway.
}

func (r *run) finish(outcome *report, err error) error {
	if err != nil {
		outcome.Error = err.Error()
	}
	if outcome.Result == refused {
		err = cli.ExitError{Code: cli.ExitNo, Message: "nothing was changed"}
	}
	return errors.Join(err, r.format.Print(r.command, outcome))
}
