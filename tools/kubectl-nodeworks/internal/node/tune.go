package node

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/rollout"
)

type tune struct {
	change
	file, name string
}

func newTune(env *plugin.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "tune NODE -f FILE",
		Short: "Give one node its own kubelet config, which reboots it",
		Long: "Moves the node to a pool of its own, with the file's kubelet settings on top of those that it has, and waits until it is ready.\n" +
			"The file holds a KubeletConfig, a KubeletConfiguration or bare settings; null removes a setting.\n" +
			"Run again, it replaces the earlier file's settings, or finishes a run that was interrupted.",
		Example: "  echo 'topologyManagerPolicy: single-numa-node' > numa.yaml\n  kubectl nodeworks node tune worker-3 -f numa.yaml",
	}
	t := &tune{change: newChange(env, command)}
	command.Flags().StringVarP(&t.file, "filename", "f", "", "File with the kubelet settings; - is standard input, and needs --yes.")
	command.Flags().StringVar(&t.name, "name", "", "Name of the node's pool and KubeletConfig. Default: the one that it has, or else one made from its own.")
	cobra.CheckErr(command.MarkFlagFilename("filename", "yaml", "yml", "json"))
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if t.file == "" {
			return errors.New("no settings: name a file with -f FILE, or use -f - for standard input")
		}
		spec, err := readSettings(cmd, t.file)
		if err != nil {
			return err
		}
		found := &report{Node: args[0]}
		return t.end(cmd, found, t.run(cmd, spec, found))
	}
	return command
}

func (t *tune) run(command *cobra.Command, spec *mcfgv1.KubeletConfigSpec, found *report) error {
	cluster, err := rollout.Connect(t.env)
	if err != nil {
		return err
	}
	node := found.Node
	earlier, err := mcp.FindTuned(command.Context(), cluster, node)
	if err != nil {
		return err
	}
	found.Pool = cmp.Or(t.name, earlier.Name, poolNameFor(node))
	plan, err := mcp.PlanKubeletConfigForNode(command.Context(), cluster, node, found.Pool, spec)
	if err != nil {
		return err
	}
	found.HomePool = plan.From
	if err := showPlan(plugin.NewText(command.ErrOrStderr()), node, plan, earlier); err != nil {
		return err
	}
	if err := t.consent.Ask(command, "Go ahead?"); err != nil {
		return err
	}
	undo := "kubectl nodeworks node revert " + node
	if err := t.timeout.Follow(command, func(ctx context.Context, opts ...mcp.Option) error {
		_, err := mcp.ApplyKubeletConfigToNode(ctx, cluster, node, found.Pool, spec, opts...)
		return err
	}); err != nil {
		return fmt.Errorf("%w\nTune again to go on, or undo what was done with: %s", err, undo)
	}
	found.Summary = fmt.Sprintf("Node %s runs its own kubelet config in pool %s. Undo that with: %s", node, found.Pool, undo)
	return nil
}

// poolNameFor sorts after the worker pool's own configs, as older releases need, and is short enough for any node.
func poolNameFor(node string) string {
	host, _, _ := strings.Cut(node, ".")
	return fmt.Sprintf("%s-tuned-%.22s-%.3x", mcp.WorkerPool, host, sha256.Sum256([]byte(node)))
}

func showPlan(text *plugin.Text, node string, plan *mcp.TuningPlan, earlier mcp.Tuned) error {
	spec := plan.KubeletConfig.Spec
	spec.MachineConfigPoolSelector = nil
	settings, err := yaml.Marshal(spec)
	if err != nil {
		return fmt.Errorf("encoding the settings: %w", err)
	}
	text.Linef("Node %s goes from pool %s to its own, %s, with:", node, plan.From, plan.Pool.Name)
	for line := range strings.SplitSeq(strings.TrimSpace(string(settings)), "\n") {
		text.Linef("  %s", line)
	}
	for _, config := range plan.Copies {
		text.Linef("It keeps a copy of MachineConfig %s.", config.Annotations[mcp.CopiedFromAnnotation])
	}
	for _, label := range slices.Sorted(maps.Keys(plan.RemovedLabels)) {
		text.Linef("Until it is reverted, it lacks the label %s, so what selects that does not reach it.", label)
	}
	warning := "The node will be drained and will reboot."
	if earlier.ReturnsTo != "" {
		warning = "The node will be drained and will reboot, unless it runs these settings and copies already."
	}
	text.Linef("%s", plugin.Painted{Colour: plugin.Yellow, Text: warning})
	return text.Flush()
}
