package command

import (
	"context"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/nodegroups"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/schedulerdeploy"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/stock"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/watch"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// runner runs the controllers.
type runner struct {
	settings settings
	flags    *operator.Flags
	scheme   *runtime.Scheme

	serveMetrics, runScheduler, forwardPoolConditions, detectOnly bool
}

func (r *runner) run(ctx context.Context, kubeconfig string, out io.Writer) error {
	ctrllog.SetLogger(klog.Background())
	connection, err := operator.Connect(name, kubeconfig)
	if err != nil {
		return err
	}
	live, err := client.New(connection.Config, client.Options{Scheme: r.scheme})
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	env, err := r.settings.environment(ctx, live, connection.Namespace)
	if err != nil {
		return err
	}
	if r.detectOnly {
		return printPlatform(ctx, env, out)
	}
	own, err := r.settings.ownContainer(ctx, live, connection.Namespace)
	if err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Starting", "platform", env.Platform, "namespace", env.Namespace)

	if !r.serveMetrics {
		r.flags.MetricsAddress = "0"
	}
	mgr, err := operator.NewManager(connection, r.flags, operator.Options{LeaseName: presence.OwnLease, Scheme: r.scheme, Cache: watch.CacheOptions(env.Platform)})
	if err != nil {
		return err
	}
	watches, err := watch.New(mgr, env.Platform, r.forwardPoolConditions)
	if err != nil {
		return err
	}
	env.Cluster, env.Live = watches.Cluster, live
	writer := operand.Writer{Client: live, Events: mgr.GetEventRecorder(operand.FieldManager)}
	writer.Objects = objectstate.New(objectstate.Config{FieldManager: operand.FieldManager, Client: live, Cache: env.Cluster, Events: writer.Events})
	guard := &stock.Guard{Deployments: watches.StockDeployments, Leases: watches.StockLeases, Cluster: env.Cluster, Writer: writer, Now: time.Now}

	exporters, scheduler := r.settings.planners(env, own)
	err = watches.Exporters.Complete(&nodegroups.Reconciler{
		Planner: exporters, Writer: writer, Guard: guard, Now: time.Now, ForwardPoolConditions: r.forwardPoolConditions,
	})
	if err != nil {
		return fmt.Errorf("setting up the exporters' controller: %w", err)
	}
	if r.runScheduler {
		server, err := discovery.NewDiscoveryClientForConfig(connection.Config)
		if err == nil {
			err = watches.Scheduler.Complete(&schedulerdeploy.Reconciler{Planner: scheduler, Writer: writer, Guard: guard, Server: server})
		}
		if err != nil {
			return fmt.Errorf("setting up the scheduler's controller: %w", err)
		}
	}
	return mgr.Start(ctx)
}

func printPlatform(ctx context.Context, env operand.Environment, out io.Writer) error {
	info, err := env.Describe(ctx)
	if err != nil {
		return err
	}
	line := "platform=" + info.Platform.String()
	if info.Version != nil {
		line += fmt.Sprintf(" version=%d.%d", info.Version.Major(), info.Version.Minor())
	}
	_, err = fmt.Fprintln(out, line)
	return err
}
