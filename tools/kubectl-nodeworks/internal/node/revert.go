package node

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/rollout"
)

func newRevert(env *plugin.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "revert NODE",
		Short: "Undo node tune, which reboots the node",
		Long: "Returns the node to its pool, waits until it is ready, and deletes what node tune created.\n" +
			"The cluster records all that this needs, so it works from any shell, and however far node tune or an earlier revert got.",
		Example: "  kubectl nodeworks node revert worker-3",
	}
	c := newChange(env, command)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		found := &report{Node: args[0]}
		return c.end(cmd, found, revert(cmd, c, found))
	}
	return command
}

func revert(command *cobra.Command, c change, found *report) error {
	cluster, err := rollout.Connect(c.env)
	if err != nil {
		return err
	}
	node := found.Node
	tuned, err := mcp.FindTuned(command.Context(), cluster, node)
	if err != nil {
		return err
	}
	if tuned.Name == "" {
		found.Summary = fmt.Sprintf("Node %s is not tuned, so there is nothing to undo.", node)
		return nil
	}
	found.Pool, found.HomePool = tuned.Name, tuned.ReturnsTo
	if err := showRevert(plugin.NewText(command.ErrOrStderr()), node, tuned); err != nil {
		return err
	}
	if err := c.consent.Ask(command, "Go ahead?"); err != nil {
		return err
	}
	if err := c.timeout.Follow(command, func(ctx context.Context, opts ...mcp.Option) error {
		return mcp.RevertKubeletConfigOnNode(ctx, cluster, node, opts...)
	}); err != nil {
		return fmt.Errorf("%w\nRevert again to go on", err)
	}
	found.Summary = fmt.Sprintf("Node %s is no longer tuned, and pool %s is deleted.", node, tuned.Name)
	return nil
}

func showRevert(text *plugin.Text, node string, tuned mcp.Tuned) error {
	if tuned.ReturnsTo == "" {
		text.Linef("Pool %s, which node %s does not use, is deleted with its configs. No node reboots.", tuned.Name, node)
	} else {
		text.Linef("Node %s returns to pool %s. Then pool %s is deleted with its configs.", node, tuned.ReturnsTo, tuned.Name)
		text.Linef("%s", plugin.Painted{Colour: plugin.Yellow, Text: "The node will be drained and will reboot."})
	}
	return text.Flush()
}
