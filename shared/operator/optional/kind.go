// Package optional watches a kind whose CRD may be absent, arrive later, or go away.
package optional

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/nodeworks-operators/nodeworks/shared/salvage/salvagecache"
)

// discoveryRetries covers the moment between a CRD being established and discovery listing it.
var discoveryRetries = wait.Backoff{Duration: 20 * time.Millisecond, Factor: 2, Steps: math.MaxInt, Cap: 30 * time.Second}

// Config describes an optional kind.
type Config struct {
	// Resource is the plural with which the CRD's name begins, such as "servicemonitors".
	Resource string
	// Cache limits and trims what is cached. By default managedFields are dropped.
	Cache cache.ByObject
}

// Kind caches the objects of a kind for as long as its CRD is served.
// Its cache is its own, because the manager's cannot be configured for a kind that is absent.
type Kind struct {
	mgr     manager.Manager
	example client.Object
	kind    schema.GroupVersionKind
	config  Config

	mutex sync.Mutex
	now   *period
}

// period is a stretch of time in which the kind is absent, or present with one cache.
type period struct {
	// known is false until the cluster has first answered.
	known bool
	// objects has synced. It is nil while the kind is absent.
	objects cache.Cache
	ended   chan struct{}
}

// New returns a Kind that runs with the manager. It needs to list and watch its CRD, by name.
func New(mgr manager.Manager, example client.Object, config Config) (*Kind, error) {
	kind, err := apiutil.GVKForObject(example, mgr.GetScheme())
	if err != nil {
		return nil, fmt.Errorf("finding the optional kind: %w", err)
	}
	k := &Kind{mgr: mgr, example: example, kind: kind, config: config, now: &period{ended: make(chan struct{})}}
	if err := mgr.Add(runner{k}); err != nil {
		return nil, fmt.Errorf("watching for %s: %w", k.crdName(), err)
	}
	return k, nil
}

// Present reports whether the kind is served and cached. Just after a start it waits for the cluster's answer.
func (k *Kind) Present(ctx context.Context) bool {
	now, err := k.current(ctx)
	return err == nil && now.objects != nil
}

func (k *Kind) crdName() string {
	return k.config.Resource + "." + k.kind.Group
}

// current returns the present period, once that is known.
func (k *Kind) current(ctx context.Context) (*period, error) {
	for {
		k.mutex.Lock()
		now := k.now
		k.mutex.Unlock()
		if now.known {
			return now, nil
		}
		select {
		case <-now.ended:
		case <-ctx.Done():
			return nil, fmt.Errorf("finding out whether CRD %s is served: %w", k.crdName(), context.Cause(ctx))
		}
	}
}

func (k *Kind) begin(ctx context.Context, objects cache.Cache) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.now.known && k.now.objects == objects {
		return
	}
	log.FromContext(ctx).Info("Optional CRD", "crd", k.crdName(), "served", objects != nil)
	close(k.now.ended)
	k.now = &period{known: true, objects: objects, ended: make(chan struct{})}
}

// runner keeps the manager's methods out of Kind's API.
type runner struct{ *Kind }

// NeedLeaderElection is false so that every controller can use the kind, elected or not.
func (runner) NeedLeaderElection() bool { return false }

func (r runner) Start(ctx context.Context) error {
	stop := func() {}
	defer func() { stop() }()
	return r.watchCRD(ctx, func(served bool) {
		stop()
		if !served {
			r.begin(ctx, nil)
			return
		}
		serving, cancel := context.WithCancel(ctx)
		var running sync.WaitGroup
		running.Go(func() { r.serve(serving) })
		stop = func() { cancel(); running.Wait() }
	})
}

// serve caches the kind until ctx ends.
func (k *Kind) serve(ctx context.Context) {
	delay := discoveryRetries.DelayFunc()
	objects, err := k.newCache(ctx)
	for ; err != nil; objects, err = k.newCache(ctx) {
		pause := delay()
		if pause > time.Second {
			log.FromContext(ctx).Error(err, "Cannot cache an optional kind; trying again", "crd", k.crdName())
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
	_ = run(ctx, objects, func() { k.begin(ctx, objects) }) // Only a second start of a cache fails.
}

func (k *Kind) newCache(ctx context.Context) (cache.Cache, error) {
	objects, err := salvagecache.New(k.mgr.GetConfig(), cache.Options{
		HTTPClient: k.mgr.GetHTTPClient(), Scheme: k.mgr.GetScheme(), Mapper: k.mgr.GetRESTMapper(),
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject:         map[client.Object]cache.ByObject{k.example: k.config.Cache},
		// A second informer, started by a read in another form, could wait for ever on a CRD that went.
		ReaderFailOnMissingInformer: true,
	})
	if err != nil {
		return nil, err
	}
	_, err = objects.GetInformer(ctx, k.example)
	return objects, err
}

// run runs a cache until ctx ends, and calls synced once it has synced.
func run(ctx context.Context, objects cache.Cache, synced func()) error {
	stopped := make(chan error, 1)
	go func() { stopped <- objects.Start(ctx) }()
	if objects.WaitForCacheSync(ctx) {
		synced()
	}
	return <-stopped
}
