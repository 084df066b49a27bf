// Package command is the exporter's command line. It takes the stock exporter's flags, environment and config tree.
package command

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/exporterconfig"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

const defaultConfigRoot = "/etc/rte"

// stockEnv has the stock exporter's variables by the flag that they set. They yield to everything else.
var stockEnv = map[string]string{
	"hostname":                     "NODE_NAME",
	"topology-manager-policy":      "TOPOLOGY_MANAGER_POLICY",
	"topology-manager-scope":       "TOPOLOGY_MANAGER_SCOPE",
	"pods-fingerprint-status-file": "PFP_STATUS_FILE",
	"pod-namespace":                "REFERENCE_NAMESPACE",
	"pod-name":                     "REFERENCE_POD_NAME",
}

// New returns the root command.
func New() *cli.Root {
	root := cli.NewRoot("resource-topology-exporter", "Publishes the free CPUs, memory and devices of each NUMA zone of this node as a NodeResourceTopology.")
	root.Use += " [CONFIG_ROOT]"
	root.Args = cobra.MaximumNArgs(1)
	values := addFlags(root.Flags())

	applyShared := root.PersistentPreRunE
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		if err := fillFlags(cmd, args); err != nil {
			return err
		}
		return applyShared(cmd, args)
	}
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := values.resolve()
		if err != nil {
			return err
		}
		if values.dump != "" {
			if err := dump(cmd, values.dump, options.ConfigFile); err != nil || values.dump == dumpAndExit {
				return err
			}
		}
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.ExplicitPath = root.Kubeconfig
		cluster, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
		if err != nil {
			return fmt.Errorf("finding the cluster: %w", err)
		}
		staySmall()
		klog.FromContext(cmd.Context()).Info("Starting", "version", cli.Version())
		return exporter.Run(cmd.Context(), cluster, options)
	}
	return root
}

// staySmall overrides two defaults of Go's, unless their variables are set. The exporter does one
// thing at a time, and would otherwise keep memory for each of a node's hundreds of CPUs.
func staySmall() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	cli.CollectGarbageAt(30)
}

// fillFlags sets the flags that the command line left out: from NODEWORKS_ variables,
// then from the config tree, then from the stock exporter's variables.
func fillFlags(cmd *cobra.Command, args []string) error {
	flags := cmd.Flags()
	if err := cli.ApplyEnv(flags); err != nil {
		return err
	}
	configRoot, fallbacks := defaultConfigRoot, map[string]string{}
	if len(args) > 0 {
		configRoot = args[0]
		// A boolean flag written as "--flag false" would otherwise be taken for a root, and be true.
		if _, err := os.Stat(configRoot); err != nil {
			return fmt.Errorf("the argument is not a config root: %w", err)
		}
		fallbacks["config"] = filepath.Join(configRoot, "extra", exporterconfig.FileName)
	}
	if err := applyConfigTree(flags, configRoot); err != nil {
		return err
	}
	for flag, variable := range stockEnv {
		fallbacks[flag] = os.Getenv(variable)
	}
	if host, err := os.Hostname(); err == nil {
		fallbacks["hostname"] = cmp.Or(fallbacks["hostname"], strings.ToLower(host))
	}
	if debug, err := flags.GetBool("debug"); err == nil && debug {
		fallbacks["v"] = "4"
	}
	for flag, value := range fallbacks {
		if value != "" && !flags.Changed(flag) {
			if err := flags.Set(flag, value); err != nil {
				return err
			}
		}
	}
	return nil
}
