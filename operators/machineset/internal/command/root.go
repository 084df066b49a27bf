// Package app is the machineset-operator program: its flags, and where it serves and elects.
package command

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

const programName = "machineset-operator"

type settings struct {
	*operator.Flags
	namespace string
	// namespaceGiven tells --namespace="", which means all, from no --namespace.
	namespaceGiven bool
	featureGates   map[string]bool
	observeOnly    bool
	webhookEnabled bool
}

// New returns the program.
func New() *cli.Root {
	root := cli.NewRoot(programName, "Keeps each MachineSet at its replica count.")
	s := &settings{Flags: operator.DefaultFlags()}
	s.addTo(root.Flags())
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		s.namespaceGiven = cmd.Flags().Changed("namespace")
		return run(cmd.Context(), root.Kubeconfig, s)
	}
	return root
}

func (s *settings) addTo(flags *pflag.FlagSet) {
	s.MetricsAddress, s.HealthAddress = ":8082", ":9441"
	s.AddTo(flags)
	flags.Lookup("leader-elect-resource-namespace").Usage +=
		" Default: --namespace, else " + machineset.StockNamespace + " where that exists, else the pod's."
	flags.StringVar(&s.namespace, "namespace", "",
		`Namespace to serve; "" is all. Default: `+machineset.StockNamespace+" where that exists, else all.")
	flags.Var(cliflag.NewMapStringBool(&s.featureGates), "feature-gates",
		"Gates as A=true,B=false. Only "+string(machineset.MigrationGate)+" has an effect.")
	flags.BoolVar(&s.observeOnly, "observe-only", false, "Log what would be done, write nothing, and take no Lease.")

	const unused = "Accepted because the stock controller takes it; no effect."
	flags.BoolVar(&s.webhookEnabled, "webhook-enabled", false, "Must be false: this operator serves no webhooks.")
	flags.Int("webhook-port", 8443, unused)
	flags.String("webhook-cert-dir", "", unused)
	flags.String("tls-min-version", "", unused)
	flags.String("tls-cipher-suites", "", unused)
}

var errWebhooks = errors.New("--webhook-enabled=true cannot be honoured: this operator serves no webhooks, and " +
	"OpenShift ignores a Machine webhook that does not answer, so its defaults and checks would be lost in silence. " +
	"Keep the stock controller running to serve them and share its Lease, or pass --webhook-enabled=false to do without")

// migrationGate reads --feature-gates. OpenShift passes every gate of the cluster, so the others only get a warning.
func (s *settings) migrationGate(ctx context.Context) bool {
	others := sets.KeySet(s.featureGates).Delete(string(machineset.MigrationGate))
	if others.Len() > 0 {
		klog.FromContext(ctx).Info("Ignoring feature gates that mean nothing here", "gates", sets.List(others))
	}
	return s.featureGates[string(machineset.MigrationGate)]
}

func run(ctx context.Context, kubeconfig string, s *settings) error {
	if s.webhookEnabled {
		return errWebhooks
	}
	if s.observeOnly {
		s.LeaderElect, s.MonitoredService = false, ""
	}
	connection, err := operator.Connect(programName, kubeconfig)
	if err != nil {
		return err
	}
	guard, err := s.fitToCluster(ctx, connection)
	if err != nil {
		return err
	}
	mgr, err := operator.NewManager(connection, s.Flags, operator.Options{
		LeaseName: machineset.LeaseName,
		Scheme:    runtime.NewScheme(),
		Cache:     controller.CacheOptions(s.namespace),
	})
	if err != nil {
		return err
	}
	if guard != nil {
		if err := mgr.Add(guard); err != nil {
			return err
		}
	}
	reconciler, err := controller.New(ctx, mgr, controller.Options{MigrationGate: s.migrationGate(ctx), ObserveOnly: s.observeOnly})
	if err != nil {
		return err
	}
	if err := reconciler.Register(mgr); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Starting", "version", cli.Version(), "namespace", cmp.Or(s.namespace, "(all)"), "observeOnly", s.observeOnly)
	return mgr.Start(ctx)
}
