// Package command is the command line of numa-scheduler: that of kube-scheduler, with the NUMA plugin,
// defaults that keep it out of the default scheduler's way, and a fit to the server's version.
package command

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/numascheduler/plugin"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/schedulerconfig"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

// New returns the command. It changes kube-scheduler's global defaults, so a process can have only one.
func New() *cobra.Command {
	cmd := app.NewSchedulerCommand(app.WithPlugin(schedulerconfig.PluginName, plugin.NewFactory()))
	cmd.Use = "numa-scheduler"
	cmd.Long = fmt.Sprintf(`A Kubernetes scheduler that binds a pod only where the kubelet can align it to NUMA zones.

It is kube-scheduler with the plugin %s. Without --config it serves pods whose
schedulerName is %s. Each flag can also be set in the environment: --some-flag as %s.`,
		schedulerconfig.PluginName, defaultSchedulerName, cli.EnvName("some-flag"))
	flags := cmd.Flags()
	flags.Lookup("help").Usage = "help for " + cmd.Use
	flags.Lookup("version").Usage = "Print the version and exit."
	flags.Lookup(kubeconfigFlag).Usage = "Path to a kubeconfig. Default: that of --config, $KUBECONFIG, ~/.kube/config, or the pod's service account."
	flags.Lookup("leader-elect-resource-name").DefValue = defaultLeaseName

	applyGates, run := cmd.PersistentPreRunE, cmd.RunE
	cmd.PersistentPreRunE = nil
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flags.Changed("version") {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), cmd.Use, "version", cli.Version())
			return err
		}
		if err := cli.ApplyEnv(flags); err != nil {
			return err
		}
		installDefaults(flags)
		connection, err := connect(flags)
		if err != nil {
			return err
		}
		if err := fitToServer(cmd.Context(), connection, flags); err != nil {
			return err
		}
		if err := applyGates(cmd, args); err != nil {
			return err
		}
		return run(cmd, args)
	}
	return cmd
}
