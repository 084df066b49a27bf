// Package render is the command that runs an operator's renderer on files in place of a cluster.
package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// Config is an operator's part of the command.
type Config struct {
	Input Input
	// Example is shown by --help.
	Example string
	// Render returns what the operator would write to a cluster that holds these objects.
	Render func(ctx context.Context, cluster client.Reader, warn Warn) ([]client.Object, error)
	// Diff makes the operator's writes and deletions through the appliers of diff.
	Diff func(ctx context.Context, diff *Diff) error
	// FieldManager is the name under which the operator applies.
	FieldManager string
}

// Warn tells the user of something that does not stop the command.
type Warn func(format string, args ...any)

func warnOn(command *cobra.Command) Warn {
	return func(format string, args ...any) { command.PrintErrln("Warning:", fmt.Sprintf(format, args...)) }
}

// NewCommand returns the render subcommand. The operator may add flags to it.
func NewCommand(config Config) *cobra.Command {
	var paths []string
	var compare bool
	command := &cobra.Command{
		Use:   "render -f FILE...",
		Short: "Print what the operator would write, or with --diff what it would change",
		Long: "Reads objects from files as if they were the cluster, and prints as YAML what the operator would write.\n" +
			"A file holds YAML or JSON: one object, several, or a List.\n\n" +
			"With --diff, lays the files over the live cluster and prints what the operator would create, change and delete.\n" +
			"That changes nothing, and exits with 0 if nothing differs and with 2 if something does.",
		Example: config.Example,
		// The shell turns -f *.yaml into one flag and further arguments.
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, more []string) error {
			if len(paths) == 0 {
				return errors.New("no input: name a file with -f FILE, or use -f - for standard input")
			}
			paths = append(paths, more...)
			if compare {
				return config.diff(cmd, paths)
			}
			cluster, err := config.Input.Load(cmd.InOrStdin(), paths...)
			if err != nil {
				return err
			}
			objects, err := config.Render(cmd.Context(), cluster, warnOn(cmd))
			if err != nil {
				return err
			}
			return Print(cmd.OutOrStdout(), config.Input.Scheme, objects)
		},
	}
	command.Flags().StringArrayVarP(&paths, "filename", "f", nil,
		"File, or folder of .yaml, .yml and .json files, to read; - is standard input. May be repeated.")
	command.Flags().StringVarP(&config.Input.Namespace, "namespace", "n", "",
		`Namespace of the input objects that name none. Default: "default", or with --diff that of the kubeconfig's context.`)
	command.Flags().BoolVar(&compare, "diff", false, "Compare with the cluster of --kubeconfig, and change nothing.")
	return command
}

func (c Config) diff(command *cobra.Command, paths []string) error {
	kubeconfig, err := command.Flags().GetString("kubeconfig")
	if err != nil {
		return err
	}
	ctrllog.SetLogger(klog.Background())
	connection, err := operator.Connect(command.Root().Name(), kubeconfig)
	if err != nil {
		return err
	}
	c.Input.Namespace = cmp.Or(c.Input.Namespace, connection.Namespace)
	diff := &Diff{Namespace: c.Input.Namespace, Warn: warnOn(command), config: c}
	if diff.Files, err = c.Input.Load(command.InOrStdin(), paths...); err != nil {
		return err
	}
	// No difference would be a false answer if the command that was to write the input has failed.
	if len(diff.Files.objects) == 0 {
		return Missing("object")
	}
	if diff.Live, err = diff.Connect("", connection.Config); err != nil {
		return err
	}
	if err := c.Diff(command.Context(), diff); err != nil {
		return err
	}
	return diff.report(command.OutOrStdout())
}

// Print writes the objects as YAML documents, in the form in which they would be applied.
// It writes nothing if one of them cannot be encoded.
func Print(out io.Writer, scheme *runtime.Scheme, objects []client.Object) error {
	var text bytes.Buffer
	for _, object := range objects {
		manifest, err := objectstate.Manifest(scheme, object)
		if err != nil {
			return err
		}
		document, err := yaml.Marshal(manifest.Object)
		if err != nil {
			return fmt.Errorf("encoding %s %q: %w", manifest.GetKind(), manifest.GetName(), err)
		}
		text.WriteString("---\n")
		text.Write(document)
	}
	if _, err := text.WriteTo(out); err != nil {
		return fmt.Errorf("printing the objects: %w", err)
	}
	return nil
}
