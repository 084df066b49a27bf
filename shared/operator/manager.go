package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/nodeworks-operators/nodeworks/shared/salvage/salvagecache"
)

// Options is what differs between the operators' managers.
type Options struct {
	// LeaseName names the Lease. It lives in Flags.LeaseNamespace, or else the connection's namespace.
	LeaseName string
	Scheme    *runtime.Scheme
	Cache     cache.Options
	Client    client.Options
}

// NewManager returns a manager with probes, metrics and leader election as the flags ask.
// The process must exit once its Start returns, because that gives up the Lease.
func NewManager(connection Connection, flags *Flags, options Options) (manager.Manager, error) {
	ctrllog.SetLogger(klog.Background())
	settings := manager.Options{
		Scheme:                 options.Scheme,
		Cache:                  options.Cache,
		NewCache:               salvagecache.New,
		Client:                 options.Client,
		HealthProbeBindAddress: flags.HealthAddress,
		PprofBindAddress:       flags.PprofAddress,
		Metrics:                metricsOptions(flags),
	}
	if flags.LeaderElect {
		lease := types.NamespacedName{Namespace: cmp.Or(flags.LeaseNamespace, connection.Namespace), Name: options.LeaseName}
		if err := electThrough(&settings, connection.Config, lease, cmp.Or(flags.LeaseDuration, DefaultLeaseDuration)); err != nil {
			return nil, err
		}
	}
	mgr, err := manager.New(connection.Config, settings)
	if err != nil {
		return nil, fmt.Errorf("setting up the manager: %w", err)
	}
	if flags.MonitoredService != "" {
		err = keepServiceMonitor(mgr, types.NamespacedName{Namespace: connection.Namespace, Name: flags.MonitoredService})
	}
	return mgr, errors.Join(err, mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", cacheSynced(mgr.GetCache())))
}

// cacheSynced does not ask for leadership: a replica that stands by must be ready, or no rollout could finish.
func cacheSynced(informers cache.Cache) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), 500*time.Millisecond)
		defer cancel()
		if !informers.WaitForCacheSync(ctx) {
			return errors.New("the cache has not synced")
		}
		return nil
	}
}
