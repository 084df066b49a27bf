package command

import (
	"context"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

type settings struct {
	*operator.Flags
	namespace string
	// namespaceGiven tells --namespace="", which means all, from no --namespace.
	namespaceGiven bool
	featureGates   map[string]bool
	observeOnly    bool
	webhookEnabled bool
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

// migrationGate reads --feature-gates. OpenShift passes every gate of the cluster, so the others only get a warning.
func (s *settings) migrationGate(ctx context.Context) bool {
	others := sets.KeySet(s.featureGates).Delete(string(machineset.MigrationGate))
	if others.Len() > 0 {
		klog.FromContext(ctx).Info("Ignoring feature gates that mean nothing here", "gates", sets.List(others))
	}
	return s.featureGates[string(machineset.MigrationGate)]
}
