// Package command is the command line of numaresources-operator.
package command

import (
	"errors"
	"fmt"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	securityv1 "github.com/openshift/api/security/v1"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

const (
	name = "numaresources-operator"
	// As in the shipped manifests.
	defaultNamespace = "nodeworks-numaresources"
	defaultImage     = "localhost/nodeworks/numaresources"
)

// Kinds registers every kind that the operator reads or writes.
var Kinds = runtime.NewSchemeBuilder(
	clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, numav1.AddToScheme, nrtv1alpha2.AddToScheme,
	configv1.Install, mcfgv1.Install, securityv1.Install,
)

// New returns the top command, which runs the operator.
func New() *cli.Root {
	root := cli.NewRoot(name, "Runs topology exporters and a NUMA-aware scheduler, as NUMAResourcesOperator and NUMAResourcesScheduler objects ask.")
	r := &runner{flags: operator.DefaultFlags(), scheme: operator.NewScheme(Kinds...)}

	r.settings.addTo(root.PersistentFlags())
	flags := root.Flags()
	r.flags.AddTo(flags)
	flags.StringVar(&r.flags.HealthAddress, "health-probe-bind-address", r.flags.HealthAddress, "The same as --health-addr.")
	flags.BoolVar(&r.serveMetrics, "enable-metrics", true, "Serve /metrics.")
	flags.BoolVar(&r.runScheduler, "enable-scheduler", true, "Act on NUMAResourcesScheduler objects.")
	flags.BoolVar(&r.forwardPoolConditions, "enable-mcp-conds-fwd", false, "Copy each MachineConfigPool's conditions into the status.")
	flags.BoolVar(&r.detectOnly, "detect-platform-only", false, "Print the platform and its version, then exit.")
	stockFlags(flags)

	root.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case flags.Changed("handle-lifecycle-event"):
			return nil
		case flags.Changed("render"), flags.Changed("render-nrt-crd"):
			return fmt.Errorf("--render is a subcommand here: %s render -f FILE", name)
		case flags.Changed("inspect-features"):
			return errors.New("--inspect-features lists the stock operator's test suites, which this one does not have")
		default:
			return r.run(cmd.Context(), root.Kubeconfig, cmd.OutOrStdout())
		}
	}
	root.AddCommand(newRender(&r.settings, r.scheme))
	return root
}

// stockFlags lets a Deployment written for the stock operator start this one.
func stockFlags(flags *pflag.FlagSet) {
	stock := pflag.NewFlagSet("stock", pflag.ContinueOnError)
	for _, name := range []string{"enable-webhooks", "enable-http2", "render", "render-nrt-crd", "inspect-features"} {
		stock.Bool(name, false, "")
	}
	for _, name := range []string{"webhook-port", "handle-lifecycle-event", "render-namespace", "render-image", "render-image-scheduler"} {
		stock.String(name, "", "")
	}
	stock.VisitAll(func(f *pflag.Flag) { f.Hidden = true })
	flags.AddFlagSet(stock)
}
