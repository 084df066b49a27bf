// Package pool holds the commands for MachineConfigPools.
package pool

import (
	"context"
	"fmt"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/rollout"
)

// lastLookTimeout keeps a cluster that has stopped answering from holding up the result.
const lastLookTimeout = 5 * time.Second

// NewCommand returns the pool command.
func NewCommand(env *plugin.Env) *cobra.Command {
	command := &cobra.Command{
		Use: "pool", Short: "Follow MachineConfigPools",
		// Only a command that runs refuses an unknown subcommand.
		Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	command.AddCommand(newWait(env))
	return command
}

func newWait(env *plugin.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "wait [POOL...]",
		Short: "Wait until pools are really updated",
		Long: "Waits until the pools, or all, have rendered the MachineConfigs that they select, and every node is ready on the result.\n" +
			"Exits with 2 if a pool is degraded or is paused with work pending once --settle has passed, and when the time is up.",
		Example:           "  kubectl apply -f machineconfig.yaml && kubectl nodeworks pool wait worker --timeout 1h",
		ValidArgsFunction: env.CompleteNames(mcfgv1.GroupVersion.WithResource("machineconfigpools")),
	}
	format, timeout := plugin.AddFormatFlag(command), rollout.AddTimeoutFlag(command)
	settle := command.Flags().Duration("settle", mcp.NoticeTime, "How long pools may take to notice a change made just before. No wait ends sooner.")
	command.RunE = func(cmd *cobra.Command, names []string) error {
		if *timeout != 0 && time.Duration(*timeout) <= *settle {
			return fmt.Errorf("--timeout must be above --settle, which is %s", *settle)
		}
		cluster, err := rollout.Connect(env)
		if err != nil {
			return err
		}
		var found report
		found.Result, err = rollout.Judge(timeout.Follow(cmd, func(ctx context.Context, opts ...mcp.Option) error {
			return mcp.WaitForPools(ctx, cluster, names, append(opts, mcp.AwaitRendering(), mcp.AwaitNotice(*settle))...)
		}))
		if err != nil {
			return err
		}
		if found.Pools, err = readStates(cmd.Context(), cluster, names); err != nil {
			// The wait has its answer all the same.
			cmd.PrintErrf("Warning: %s\n", cli.Printable(err.Error()))
		}
		return found.End(cmd, format, found)
	}
	return command
}

func readStates(ctx context.Context, cluster client.Reader, names []string) ([]mcp.PoolState, error) {
	ctx, cancel := context.WithTimeout(ctx, lastLookTimeout)
	defer cancel()
	states := []mcp.PoolState{}
	var pools mcfgv1.MachineConfigPoolList
	if err := cluster.List(ctx, &pools); err != nil {
		return states, fmt.Errorf("listing MachineConfigPools: %w", err)
	}
	for i := range pools.Items {
		if len(names) == 0 || slices.Contains(names, pools.Items[i].Name) {
			states = append(states, mcp.StateOf(&pools.Items[i]))
		}
	}
	return states, nil
}

type report struct {
	rollout.Result
	Pools []mcp.PoolState `json:"pools"`
}

var colours = map[mcp.Phase]plugin.Colour{mcp.Updated: plugin.Green, mcp.Updating: plugin.Yellow, mcp.Paused: plugin.Yellow, mcp.Degraded: plugin.Red}

func (r report) WriteText(text *plugin.Text) {
	text.Linef("POOL\t%s\tUPDATED\tREADY\tCONFIG", plugin.Painted{Colour: plugin.Plain, Text: "STATE"})
	for _, pool := range r.Pools {
		text.Linef("%s\t%s\t%d/%d\t%d/%d\t%s", pool.Name, plugin.Painted{Colour: colours[pool.Phase], Text: string(pool.Phase)},
			pool.UpdatedMachines, pool.Machines, pool.ReadyMachines, pool.Machines, pool.Config)
	}
}
