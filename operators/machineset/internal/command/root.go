// Package command is the command line of machineset-operator.
package command

import (
	"github.com/spf13/cobra"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

const name = "machineset-operator"

// New returns the top command, which runs the operator.
func New() *cli.Root {
	root := cli.NewRoot(name, "Keeps each MachineSet at its replica count.")
	s := &settings{Flags: operator.DefaultFlags()}
	s.addTo(root.Flags())
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		s.namespaceGiven = cmd.Flags().Changed("namespace")
		return run(cmd.Context(), root.Kubeconfig, s)
	}
	return root
}
