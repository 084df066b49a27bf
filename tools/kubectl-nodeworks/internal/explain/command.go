// Package explain is the command that says where a pod fits, and why not elsewhere.
package explain

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/numa"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

const help = "Says on which nodes and in which zones a pod fits, and why not elsewhere, by the NUMA scheduler's own model.\n" +
	"Of a pod that is bound, it says where that is.\n\n" +
	"Exits with 2 if a pod fits nowhere or has failed, and with 3 if it may fit but something could not be checked."

// NewCommand returns the explain command.
func NewCommand(env *plugin.Env) *cobra.Command {
	var paths []string
	command := &cobra.Command{
		Use:     "explain -f FILE...",
		Short:   "Say where a pod fits, in which zones, and why not elsewhere",
		Long:    help,
		Example: "  kubectl nodeworks explain pod my-pod\n  kubectl nodeworks explain -f deployment.yaml",
		// The shell turns -f *.yaml into one flag and further arguments.
		Args: cobra.ArbitraryArgs,
	}
	command.Flags().StringArrayVarP(&paths, "filename", "f", nil, "A file or folder with Pods or workloads; - is standard input.")
	format := plugin.AddFormatFlag(command)
	command.RunE = func(command *cobra.Command, more []string) error {
		if len(paths) == 0 {
			return errors.New("name a pod with \"explain pod NAME\", or a file with \"explain -f FILE\"")
		}
		namespace, _, err := env.Namespace()
		if err != nil {
			return err
		}
		subjects, err := load(command.Context(), command.InOrStdin(), namespace, append(paths, more...))
		if err != nil {
			return err
		}
		c, err := numa.NewClient(env)
		if err != nil {
			return err
		}
		report, err := explainUnbound(command.Context(), c, subjects...)
		if err != nil {
			return err
		}
		return report.print(command, format)
	}
	command.AddCommand(newPodCommand(env))
	return command
}

func newPodCommand(env *plugin.Env) *cobra.Command {
	command := &cobra.Command{
		Use:     "pod NAME",
		Aliases: []string{"pods", "po"},
		Short:   "Explain a pod of the cluster",
		Long:    help,
		Args:    cobra.ExactArgs(1),
		ValidArgsFunction: plugin.FirstArgument(env.CompleteNamesIn(corev1.SchemeGroupVersion.WithResource(numa.Pods), func() ([]string, error) {
			namespace, _, err := env.Namespace()
			return []string{namespace}, err
		})),
	}
	format := plugin.AddFormatFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		namespace, _, err := env.Namespace()
		if err != nil {
			return err
		}
		c, err := numa.NewClient(env)
		if err != nil {
			return err
		}
		report, err := explainPod(command.Context(), c, client.ObjectKey{Namespace: namespace, Name: args[0]})
		if err != nil {
			return err
		}
		return report.print(command, format)
	}
	return command
}

func explainPod(ctx context.Context, c client.Reader, key client.ObjectKey) (*Report, error) {
	pod := &corev1.Pod{}
	if err := c.Get(ctx, key, pod); err != nil {
		return nil, fmt.Errorf("reading pod %s: %w", key, err)
	}
	if pod.Spec.NodeName != "" {
		return explainBound(ctx, c, pod)
	}
	return explainUnbound(ctx, c, subject{kind: podKind, pod: pod})
}
