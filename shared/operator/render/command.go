// Package render is the command that runs an operator's renderer on files in place of a cluster.
package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

// Config is an operator's part of the command.
type Config struct {
	Input Input
	// Example is shown by --help.
	Example string
	// Render returns what the operator would write to a cluster that holds these objects.
	Render func(ctx context.Context, cluster client.Reader) ([]client.Object, error)
}

// NewCommand returns the render subcommand. The operator may add flags to it.
func NewCommand(config Config) *cobra.Command {
	var paths []string
	command := &cobra.Command{
		Use:   "render -f FILE...",
		Short: "Print what the operator would write, from files and without a cluster",
		Long: "Reads objects from files as if they were the cluster, and prints as YAML what the operator would write.\n" +
			"A file holds YAML or JSON: one object, several, or a List.",
		Example: config.Example,
		// The shell turns -f *.yaml into one flag and further arguments.
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, more []string) error {
			if len(paths) == 0 {
				return errors.New("no input: name a file with -f FILE, or use -f - for standard input")
			}
			cluster, err := config.Input.Load(cmd.InOrStdin(), append(paths, more...)...)
			if err != nil {
				return err
			}
			objects, err := config.Render(cmd.Context(), cluster)
			if err != nil {
				return err
			}
			return Print(cmd.OutOrStdout(), config.Input.Scheme, objects)
		},
	}
	command.Flags().StringArrayVarP(&paths, "filename", "f", nil,
		"File, or folder of .yaml, .yml and .json files, to read; - is standard input. May be repeated.")
	command.Flags().StringVarP(&config.Input.Namespace, "namespace", "n", metav1.NamespaceDefault,
		"Namespace of the input objects that name none.")
	return command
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
