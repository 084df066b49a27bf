// Package command is the command line of kube-scheduler-operator.
package command

import (
	"github.com/spf13/cobra"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// New returns the top command, which runs the operator.
func New() *cli.Root {
	root := cli.NewRoot(controller.Name, "Runs a kube-scheduler that you can tune for each HyperShift hosted cluster that has a HostedScheduler.")
	flags := operator.DefaultFlags()
	flags.AddTo(root.Flags())
	var options controller.Options
	root.Flags().StringVar(&options.Namespace, "namespace", "", "Serve only the hosted control plane in this namespace. Default: all.")
	root.Flags().DurationVar(&options.HandBackDelay, "hand-back-delay", modes.HandBackDelay,
		"How long HyperShift's scheduler must stay ready after a Takeover before ours is removed.")

	root.RunE = func(cmd *cobra.Command, _ []string) error {
		cli.CollectGarbageAt(40)
		connection, err := operator.Connect(controller.Name, root.Kubeconfig)
		if err != nil {
			return err
		}
		mgr, err := controller.NewManager(connection, flags, options)
		if err != nil {
			return err
		}
		return mgr.Start(cmd.Context())
	}
	root.AddCommand(newRender())
	return root
}
