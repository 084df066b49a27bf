// Package node holds the commands that give one node a kubelet config of its own, and undo that.
package node

import (
	"errors"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/rollout"
)

// NewCommand returns the node command.
func NewCommand(env *plugin.Env) *cobra.Command {
	command := &cobra.Command{
		Use: "node", Short: "Give one node its own kubelet config, and undo that",
		// Only a command that runs refuses an unknown subcommand.
		Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	command.AddCommand(newTune(env), newRevert(env))
	return command
}

// change is what both commands take.
type change struct {
	env     *plugin.Env
	format  *plugin.Format
	consent *plugin.Consent
	timeout *rollout.Timeout
}

func newChange(env *plugin.Env, command *cobra.Command) change {
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return errors.New("name exactly one node")
		}
		return nil
	}
	command.ValidArgsFunction = plugin.FirstArgument(env.CompleteNames(corev1.SchemeGroupVersion.WithResource("nodes")))
	return change{env: env, format: plugin.AddFormatFlag(command), consent: plugin.AddConsentFlag(command), timeout: rollout.AddTimeoutFlag(command)}
}

// end prints the report, given how the work ended.
func (c change) end(command *cobra.Command, found *report, err error) error {
	if found.Result, err = rollout.Judge(err); err != nil {
		return err
	}
	return found.End(command, c.format, found)
}

type report struct {
	rollout.Result
	Node string `json:"node"`
	// Pool is the node's temporary pool, and HomePool the one that it leaves or returns to.
	Pool     string `json:"pool,omitempty"`
	HomePool string `json:"homePool,omitempty"`
	// Summary is set if the outcome is Done.
	Summary string `json:"summary,omitempty"`
}

func (r *report) WriteText(text *plugin.Text) {
	if r.Summary != "" {
		text.Linef("%s", r.Summary)
	}
}
