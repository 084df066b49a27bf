package command

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

var errWebhooks = errors.New("--webhook-enabled=true cannot be honoured: this operator serves no webhooks, and " +
	"OpenShift ignores a Machine webhook that does not answer, so its defaults and checks would be lost in silence. " +
	"Keep the stock controller running to serve them and share its Lease, or pass --webhook-enabled=false to do without")

func run(ctx context.Context, kubeconfig string, s *settings) error {
	if s.webhookEnabled {
		return errWebhooks
	}
	if s.observeOnly {
		s.LeaderElect, s.MonitoredService = false, ""
	}
	connection, err := operator.Connect(name, kubeconfig)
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
