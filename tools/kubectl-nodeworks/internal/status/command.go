// Package status is the command that shows each operator, who leads, and every object that is not healthy.
package status

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/guest"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

type options struct {
	env             *plugin.Env
	hostedCluster   string
	guestKubeconfig *string
}

// NewCommand returns the status command.
func NewCommand(env *plugin.Env) *cobra.Command {
	o := &options{env: env}
	command := &cobra.Command{
		Use:   "status",
		Short: "Show each operator, who leads, and every object that is not healthy, with its fix.",
		Long: `Show each operator, who leads, and every object that is not healthy, with its fix. It changes nothing.

It reads all namespaces. -n limits MachineSets and hosted control planes to one; with --hosted-cluster it only
says where that cluster is.

It exits with 0 if all is healthy, 2 if something is not, and 3 if it found nothing wrong but could not read everything.`,
		Example: `  kubectl nodeworks status
  kubectl nodeworks status --hosted-cluster demo -o json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := plugin.AddFormatFlag(command)
	command.Flags().StringVar(&o.hostedCluster, guest.NameFlag, "",
		"Add the classes, NodeClaims and pending CSRs of this hosted cluster, given as NAME or NAMESPACE/NAME.")
	guest.CompleteName(env, command)
	o.guestKubeconfig = guest.AddKubeconfigFlag(command.Flags())

	command.RunE = func(command *cobra.Command, _ []string) error {
		if *o.guestKubeconfig != "" && o.hostedCluster == "" {
			return errors.New("--" + guest.KubeconfigFlag + " needs --" + guest.NameFlag)
		}
		report, err := o.examine(command.Context())
		if err != nil {
			return err
		}
		verdict := report.conclude()
		if err := format.Print(command, report); err != nil {
			return err
		}
		return verdict
	}
	return command
}
