// Package controller keeps the scheduler of each opted-in hosted cluster as its HostedScheduler asks.
// The unit of work is a namespace, because a scheduler in Takeover outlives its HostedScheduler.
package controller

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/modes"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/salvage/salvagecache"
)

// Name is the operator's name as a field manager, a source of events and the holder of its Lease.
const Name = modes.ManagedBy

// workers is enough that one slow request delays no other cluster.
const workers = 8

// Options are the operator's own settings.
type Options struct {
	// Namespace limits the operator to one hosted control plane. Empty means all.
	Namespace string
	// HandBackDelay is how long HyperShift's scheduler must stay ready before ours gives way to it.
	HandBackDelay time.Duration
}

// NewManager returns a manager that runs the controller.
func NewManager(connection operator.Connection, flags *operator.Flags, options Options) (manager.Manager, error) {
	mgr, err := operator.NewManager(connection, flags, operator.Options{
		LeaseName: Name,
		Scheme:    operator.NewScheme(hosted.Kinds...),
		Cache: cache.Options{
			DefaultNamespaces: operator.InNamespace(options.Namespace),
			DefaultTransform:  cache.TransformStripManagedFields(),
			// A read that no cache below covers must fail, not start to cache every Secret.
			ReaderFailOnMissingInformer: true,
		},
	})
	if err != nil {
		return nil, err
	}
	r := &reconciler{client: mgr.GetClient(), cache: mgr.GetCache(), live: salvagecache.Live(mgr.GetAPIReader(), mgr.GetScheme()), events: mgr.GetEventRecorder(Name), handBackDelay: options.HandBackDelay}
	watches := operator.NewController(mgr, "hostedscheduler", workers).Watches(&v1alpha1.HostedScheduler{}, itsNamespace)
	if err := r.watchByName(mgr, watches, options); err != nil {
		return nil, err
	}
	if err := r.watchOptional(mgr, watches, options); err != nil {
		return nil, err
	}
	r.applier = objectstate.New(objectstate.Config{FieldManager: Name, Client: r.client, Cache: r.cache, Live: r.live, Events: r.events})
	return mgr, watches.Complete(r)
}
