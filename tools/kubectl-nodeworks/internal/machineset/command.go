// Package machineset is the command that says what scaling a MachineSet would do.
package machineset

import (
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	operator "github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// NewCommand returns the machineset command.
func NewCommand(env *plugin.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "machineset",
		Short: "Look ahead at what the MachineSet operator would do",
		// Without both, cobra answers a misspelt subcommand with help and success.
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newPlanCommand(env))
	return command
}

func newPlanCommand(env *plugin.Env) *cobra.Command {
	namespaces := func() ([]string, error) { return searchPath(env) }
	command := &cobra.Command{
		Use:   "plan NAME --replicas N",
		Short: "Say which Machines would go or come, in order, and why",
		Long: "Says what the operator would do if the set were scaled now. It changes nothing.\n" +
			"Without -n it looks in the context's namespace, then in " + operator.StockNamespace + ".\n\n" +
			"Exits with 2 if the operator would leave the set alone, and with 3 if Nodes could not be read.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: plugin.FirstArgument(env.CompleteNamesIn(machinev1.GroupVersion.WithResource("machinesets"), namespaces)),
	}
	replicas := command.Flags().Int32("replicas", 0, "The number of Machines to plan for.")
	cobra.CheckErr(command.MarkFlagRequired("replicas"))
	format := plugin.AddFormatFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if *replicas < 0 || *replicas > planner.MaxReplicas {
			return fmt.Errorf("--replicas is %d, and must be from 0 to %d", *replicas, planner.MaxReplicas)
		}
		c, err := env.Client(machinev1.Install, corev1.AddToScheme)
		if err != nil {
			return err
		}
		searched, err := namespaces()
		if err != nil {
			return err
		}
		set, err := findSet(command.Context(), c, searched, args[0])
		if err != nil {
			return err
		}
		report, err := plan(command.Context(), c, set, *replicas)
		if err != nil {
			return err
		}
		if err := format.Print(command, report); err != nil {
			return err
		}
		if report.LeftAlone != "" {
			return cli.ExitError{Code: cli.ExitNo, Message: "the set would not be scaled"}
		}
		return report.Unread.Err()
	}
	return command
}

// searchPath returns the namespaces in which to look for a set.
func searchPath(env *plugin.Env) ([]string, error) {
	namespace, explicit, err := env.Namespace()
	if explicit || namespace == operator.StockNamespace {
		return []string{namespace}, err
	}
	return []string{namespace, operator.StockNamespace}, err
}
