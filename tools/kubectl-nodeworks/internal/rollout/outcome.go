package rollout

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// Outcome is how a command ended.
type Outcome string

// Every outcome but Done exits with cli.ExitNo.
const (
	Done     Outcome = "Done"
	Refused  Outcome = "Refused"
	Degraded Outcome = "Degraded"
	Paused   Outcome = "Paused"
	TimedOut Outcome = "TimedOut"
)

// Result is the part of a report that says how the command ended.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// Reason is set unless the outcome is Done.
	Reason string `json:"reason,omitempty"`
}

// Judge turns an answer of package mcp into a Result, or returns the error if it is no answer, such as a missing permission.
func Judge(err error) (Result, error) {
	var outcome Outcome
	switch {
	case err == nil:
		return Result{Outcome: Done}, nil
	case errors.Is(err, mcp.ErrRefused):
		outcome = Refused
	case errors.Is(err, mcp.ErrDegraded):
		outcome = Degraded
	case errors.Is(err, mcp.ErrPaused):
		outcome = Paused
	case errors.Is(err, mcp.ErrTimeout):
		outcome = TimedOut
	default:
		return Result{}, err
	}
	return Result{Outcome: outcome, Reason: err.Error()}, nil
}

// End prints the report that holds the result, and returns what the command should.
func (r Result) End(command *cobra.Command, format *plugin.Format, report plugin.Report) error {
	if err := format.Print(command, report); err != nil || r.Outcome == Done {
		return err
	}
	return cli.ExitError{Code: cli.ExitNo, Message: r.Reason}
}
