// Package handover is the commands takeover and handback, which move a job from the stock component to ours, and back.
//
// A move is a list of steps, each of which can tell from the cluster whether it is done. What a step
// takes away, it records on the object in the same write. So no run depends on an earlier one's memory.
package handover

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/guest"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// direction is the name of a command.
type direction string

const (
	takeover direction = "takeover"
	handback direction = "handback"
)

const defaultTimeout = 15 * time.Minute

// planner adds the steps of a move to a plan. It only reads.
type planner func(ctx context.Context, c *cluster, p *plan) error

// move is one direction for one operator.
type move struct {
	direction direction
	operator  installed.Operator
	summary   string
	// bind adds the move's own flags, and returns the planner that reads them.
	bind func(flags *pflag.FlagSet) planner
}

// NewCommands returns takeover and handback.
func NewCommands(env *plugin.Env) []*cobra.Command {
	parents := map[direction]*cobra.Command{
		takeover: newParent(takeover, "Move a job from the stock component to our operator"),
		handback: newParent(handback, "Move a job back to the stock component, even if our operator is gone"),
	}
	for _, m := range []move{
		{takeover, installed.MachineSet, "Have our controller scale the MachineSets", bindMachineSetTakeover},
		{handback, installed.MachineSet, "Have OpenShift's controller scale the MachineSets", bindMachineSetHandback},
		{takeover, installed.KubeScheduler, "Have our scheduler serve a hosted cluster's default-scheduler", bindSchedulerTakeover},
		{handback, installed.KubeScheduler, "Have HyperShift's scheduler serve a hosted cluster's default-scheduler", bindSchedulerHandback},
		{takeover, installed.NUMAResources, "Have our operator run the topology exporters and the NUMA scheduler", bindNUMATakeover},
		{handback, installed.NUMAResources, "Have OpenShift's operator run the topology exporters and the NUMA scheduler", bindNUMAHandback},
		{takeover, installed.Karpenter, "Have our operator run a hosted cluster's Karpenter", bindKarpenterTakeover},
		{handback, installed.Karpenter, "Have HyperShift's operator run a hosted cluster's Karpenter", bindKarpenterHandback},
	} {
		parents[m.direction].AddCommand(m.command(env))
	}
	return []*cobra.Command{parents[takeover], parents[handback]}
}

const explanation = `.

It shows its plan and asks first, then waits for the result. It can be run again, or reversed, after a stop at any step.

It exits with 0 when the move is complete, with 2 if it refused or you declined, and with 1 if a step failed or timed out.`

func newParent(to direction, summary string) *cobra.Command {
	return &cobra.Command{
		Use: string(to) + " OPERATOR", Short: summary, Long: summary + explanation,
		// A wrong name is then reported as such, whatever flags follow it.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		ValidArgsFunction:  cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("name an operator: one of %v", installed.Operators())
			}
			return fmt.Errorf("%q is not an operator; give one of %v", args[0], installed.Operators())
		},
	}
}

func (m move) command(env *plugin.Env) *cobra.Command {
	command := &cobra.Command{
		Use: string(m.operator), Short: m.summary, Long: m.summary + explanation,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	r := &run{move: m, command: command, planner: m.bind(command.Flags()), consent: plugin.AddConsentFlag(command), format: plugin.AddFormatFlag(command)}
	if command.Flags().Lookup(guest.NameFlag) != nil {
		guest.CompleteName(env, command)
	}
	command.Flags().BoolVar(&r.dryRun, "dry-run", false, "Print the plan, and change nothing.")
	command.Flags().DurationVar(&r.timeout, "timeout", defaultTimeout, "How long the steps may take in all.")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if r.timeout <= 0 {
			return errors.New("--timeout must be above 0")
		}
		if r.cluster, err = connect(env); err != nil {
			return err
		}
		return r.start(command.Context())
	}
	return command
}
