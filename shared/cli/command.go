// Package cli gives every Nodeworks binary the same command line: help, version, logs,
// --kubeconfig, and flags from the environment. It links no Kubernetes client.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	logsapi "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // --logging-format=json
	"k8s.io/klog/v2"
)

// version is set by the linker.
var version = "devel"

// Version returns the release that this binary was built from.
func Version() string { return version }

// Root is the top command of a binary.
type Root struct {
	*cobra.Command
	// Kubeconfig is the value of --kubeconfig. Empty means $KUBECONFIG, ~/.kube/config or the pod's own identity.
	Kubeconfig string
}

// NewRoot returns a top command with the flags that all binaries share. The caller adds its own
// flags and subcommands, and sets RunE to what the binary does when given no subcommand.
func NewRoot(name, summary string) *Root {
	root := &Root{}
	logging := logsapi.NewLoggingConfiguration()
	root.Command = &cobra.Command{
		Use:           name,
		Short:         summary,
		Long:          summary + "\n\nEach flag can also be set in the environment: --some-flag as " + EnvName("some-flag") + ".",
		Version:       version,
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := ApplyEnv(cmd.Flags()); err != nil {
				return err
			}
			return logsapi.ValidateAndApply(logging, nil)
		},
	}
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})

	flags := root.PersistentFlags()
	flags.StringVar(&root.Kubeconfig, "kubeconfig", "",
		"Path to a kubeconfig. Default: $KUBECONFIG, ~/.kube/config, or the pod's service account.")
	logsapi.AddFlags(logging, flags)
	flags.Bool("logtostderr", true, "Logs always go to standard error; the replaced components take this flag.")
	flags.VisitAll(func(f *pflag.Flag) {
		// component-base lists options here that need a feature gate we do not offer.
		f.Hidden = strings.HasPrefix(f.Name, "log-json-") || strings.HasPrefix(f.Name, "log-text-")
	})
	return root
}

// Main runs the command until it ends or the process is told to stop, then exits.
// A second signal ends the process at once.
func (r *Root) Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	finishProfile := AddCPUProfileFlag(r.PersistentFlags())
	r.SetArgs(r.normalize(os.Args[1:]))
	err := r.ExecuteContext(ctx)
	finishProfile()
	klog.Flush()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\n", r.Name(), printableLines(err.Error()))
		os.Exit(exitCode(err))
	}
}

// normalize lets the command's own long flags have one dash.
func (r *Root) normalize(args []string) []string {
	return withTwoDashes(args, func(name string) bool { return r.Flag(name) != nil })
}
