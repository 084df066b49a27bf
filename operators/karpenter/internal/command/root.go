// Package command is the command line of karpenter-operator.
package command

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/controller"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// New returns the top command, which runs the operator.
func New() *cli.Root {
	root := cli.NewRoot(controller.Name, "Runs Karpenter for HyperShift hosted clusters on AWS, and makes its nodes boot and join.")
	flags := operator.DefaultFlags()
	flags.AddTo(root.Flags())
	var chosen settings
	chosen.addTo(root.PersistentFlags())
	namespace := root.Flags().String("namespace", "",
		"Serve only the hosted control plane in this namespace, as HyperShift's own operator does, with no Lease. Default: each that is handed over.")
	target := root.Flags().String("target-kubeconfig", "", "Path to the kubeconfig of that one hosted cluster.")

	root.RunE = func(cmd *cobra.Command, _ []string) error {
		cli.CollectGarbageAt(40)
		options, err := chosen.options(os.Getenv)
		if err != nil {
			return err
		}
		if err := serveOne(&options, *namespace, *target); err != nil {
			return err
		}
		if *namespace != "" && !cmd.Flags().Changed("leader-elect") {
			flags.LeaderElect = false // HyperShift's Role allows no Lease of ours
		}
		connection, err := operator.Connect(controller.Name, root.Kubeconfig)
		if err != nil {
			return err
		}
		mgr, err := controller.NewManager(connection, flags, options)
		if err != nil {
			return err
		}
		publishInfo(cmd.Context(), mgr.GetAPIReader())
		return mgr.Start(cmd.Context())
	}
	root.AddCommand(newRender(&chosen))
	return root
}

// serveOne limits the options to one hosted cluster, if the flags name one.
func serveOne(options *controller.Options, namespace, kubeconfig string) error {
	switch {
	case (namespace == "") != (kubeconfig == ""):
		return errors.New("--namespace and --target-kubeconfig go together: give both to serve one hosted cluster, or neither")
	case namespace == "" && options.IgnitionEndpoint != "":
		return errors.New("--ignition-endpoint needs --namespace, because each hosted cluster has its own")
	case namespace == "":
		return nil
	}
	guest, err := operator.Connect(controller.Name, kubeconfig)
	if err != nil {
		return fmt.Errorf("--target-kubeconfig: %w", err)
	}
	options.Namespace, options.Guest = namespace, guest.Config
	return nil
}
