// Command kubectl-nodeworks is the kubectl plugin that shows and changes what the Nodeworks operators manage.
package main

import (
	"github.com/spf13/cobra"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/explain"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/handover"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/machineset"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/node"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/pool"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/status"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/topology"
)

func main() {
	root := cli.NewRoot("kubectl-nodeworks", "See and fix what the Nodeworks operators manage.")
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl nodeworks"}
	root.CompletionOptions.DisableDefaultCmd = false
	env := plugin.NewEnv(root)
	root.AddCommand(handover.NewCommands(env)...)
	root.AddCommand(
		status.NewCommand(env), topology.NewCommand(env), explain.NewCommand(env),
		machineset.NewCommand(env), pool.NewCommand(env), node.NewCommand(env),
	)
	root.Main()
}
