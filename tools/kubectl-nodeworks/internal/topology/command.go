// Package topology is the command that shows each node's NUMA zones.
package topology

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/numa"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// NewCommand returns the topology command.
func NewCommand(env *plugin.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "topology [NODE...]",
		Short: "Show what each NUMA zone has free, and the largest pinned pod that still fits",
		Long: "Shows each node's zones as the NUMA scheduler sees them, with the pods that its topology does not show yet.\n\n" +
			"Exits with 2 if a node's data is stale or invalid, or a named node has none, and with 3 if something could not be read.",
		ValidArgsFunction: env.CompleteNames(corev1.SchemeGroupVersion.WithResource(numa.Nodes)),
	}
	format := plugin.AddFormatFlag(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		c, err := numa.NewClient(env)
		if err != nil {
			return err
		}
		cluster, err := numa.Read(command.Context(), c, names...)
		if err != nil {
			return err
		}
		if err := checkFound(cluster, names); err != nil {
			return err
		}
		report := newReport(cluster)
		if err := format.Print(command, report); err != nil {
			return err
		}
		return report.err(len(names) > 0)
	}
	return command
}

func checkFound(cluster *numa.Cluster, names []string) error {
	for _, name := range names {
		if slices.ContainsFunc(cluster.Nodes, func(n *numa.Node) bool { return n.Name == name }) {
			continue
		}
		if err := cluster.Require(numa.Nodes); err != nil {
			return fmt.Errorf("found no topology of %q: %w", name, err)
		}
		return fmt.Errorf("there is no node %q", name)
	}
	return nil
}

// err passes a node without a topology unless it was asked for: most clusters run exporters on only some nodes.
func (r *Report) err(named bool) error {
	var unusable []string
	for _, node := range r.Nodes {
		if node.Data == ledger.TrustStale || node.Data == ledger.TrustInvalid || named && node.Data == ledger.TrustMissing {
			unusable = append(unusable, node.Name)
		}
	}
	if len(unusable) > 0 {
		return cli.ExitError{Code: cli.ExitNo, Message: "no usable topology for " + numa.Some(unusable)}
	}
	return r.Unread.Err()
}
