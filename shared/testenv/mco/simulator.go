// Package mco stands in for OpenShift's machine config operator and its daemons. It turns
// KubeletConfigs into MachineConfigs, renders pools, rolls their nodes and counts the reboots.
package mco

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

const defaultDelay = 50 * time.Millisecond

// Options sets the simulator's pace and vintage.
type Options struct {
	// Delay is how long rendering lags a change, and a pool's status its spec. It is 5 s in OpenShift and 50 ms by default.
	Delay time.Duration
	// RebootTime is how long a node takes to update. The default is Delay.
	RebootTime time.Duration
	// MergeByNameAlone merges configs as releases before November 2023 did, without putting worker's first.
	MergeByNameAlone bool
}

// Simulator runs until the context given to Start ends.
type Simulator struct {
	options Options
	client  client.Client
	live    client.Reader
	wake    chan struct{}
	stopped chan struct{}
	// pending holds when each delayed piece of work falls due, and noticed what the present pass asked about.
	pending, noticed map[task]time.Time

	// mutex is held for a whole pass, so a hold takes effect before its method returns.
	mutex   sync.Mutex
	holds   map[task]int
	broken  map[string]string
	reboots map[string]int
}

// task is one kind of work on one object.
type task struct{ kind, name string }

const (
	rendering = "render"
	reporting = "status"
	rebooting = "reboot"
	retrying  = "retry"
)

// world is what one pass sees.
type world struct {
	pools          mcfgv1.MachineConfigPoolList
	configs        mcfgv1.MachineConfigList
	kubeletConfigs mcfgv1.KubeletConfigList
	nodes          corev1.NodeList
}

// Start creates the base MachineConfigs 00-master and 00-worker, but no pool, and starts the simulator.
func Start(ctx context.Context, config *rest.Config, options Options) (*Simulator, error) {
	options.Delay = cmp.Or(options.Delay, defaultDelay)
	options.RebootTime = cmp.Or(options.RebootTime, options.Delay)
	s := &Simulator{
		options: options, wake: make(chan struct{}, 1), stopped: make(chan struct{}),
		holds: map[task]int{}, broken: map[string]string{}, reboots: map[string]int{},
	}
	if err := s.connect(ctx, config); err != nil {
		return nil, fmt.Errorf("starting the simulated machine config operator: %w", err)
	}
	for _, role := range []string{mcp.MasterPool, mcp.WorkerPool} {
		base := generatedConfig("00-"+role, role, map[string]string{kubeletFile: "{}"})
		if err := s.client.Create(ctx, base); client.IgnoreAlreadyExists(err) != nil {
			return nil, fmt.Errorf("creating MachineConfig %s: %w", base.Name, err)
		}
	}
	go s.run(ctx)
	return s, nil
}

func (s *Simulator) connect(ctx context.Context, config *rest.Config) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), mcfgv1.Install(scheme)); err != nil {
		return err
	}
	informers, err := cache.New(config, cache.Options{Scheme: scheme, DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return err
	}
	for _, kind := range []client.Object{&mcfgv1.MachineConfigPool{}, &mcfgv1.MachineConfig{}, &mcfgv1.KubeletConfig{}, &corev1.Node{}} {
		informer, err := informers.GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { s.poke() }, UpdateFunc: func(_, _ any) { s.poke() }, DeleteFunc: func(any) { s.poke() },
		}); err != nil {
			return err
		}
	}
	go func() { _ = informers.Start(ctx) }() // Only a second start fails.
	if !informers.WaitForCacheSync(ctx) {
		return context.Cause(ctx)
	}
	if s.live, err = client.New(config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	s.client, err = client.New(config, client.Options{Scheme: scheme, FieldOwner: "machine-config-controller", Cache: &client.CacheOptions{Reader: informers}})
	return err
}

func (s *Simulator) poke() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Wait returns once the simulator has stopped.
func (s *Simulator) Wait() { <-s.stopped }

func (s *Simulator) run(ctx context.Context) {
	defer close(s.stopped)
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		}
		if err := s.pass(ctx); err != nil && ctx.Err() == nil {
			// Every write is locked, so acting on a stale cache ends in one of these.
			if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) {
				log.FromContext(ctx).Error(err, "Simulated machine config operator failed; trying again")
			}
			time.AfterFunc(defaultDelay, s.poke)
		}
	}
}

func (s *Simulator) pass(ctx context.Context) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var now world
	for _, list := range []client.ObjectList{&now.pools, &now.configs, &now.kubeletConfigs, &now.nodes} {
		if err := s.client.List(ctx, list); err != nil {
			return err
		}
	}
	s.pending, s.noticed = s.noticed, map[task]time.Time{}
	errs := []error{s.collectGarbage(ctx, &now)}
	for i := range now.kubeletConfigs.Items {
		errs = append(errs, s.syncKubeletConfig(ctx, &now, &now.kubeletConfigs.Items[i]))
	}
	members := now.members()
	for i := range now.pools.Items {
		pool := &now.pools.Items[i]
		errs = append(errs, s.roll(ctx, pool, members[pool.Name]), s.render(ctx, &now, pool))
	}
	for i := range now.nodes.Items {
		errs = append(errs, s.runDaemon(ctx, &now.nodes.Items[i]))
	}
	return errors.Join(errs...)
}

// isDue reports whether work, asked about in every pass since it arose, has waited for delay and is not held.
func (s *Simulator) isDue(work task, delay time.Duration) bool {
	due, known := s.pending[work]
	if !known {
		due = time.Now().Add(delay)
		time.AfterFunc(delay, s.poke)
	}
	if time.Now().Before(due) || s.holds[work] > 0 {
		s.noticed[work] = due
		return false
	}
	return true
}

// Reboots returns how often the node has rebooted.
func (s *Simulator) Reboots(node string) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.reboots[node]
}

// Hold keeps the node from finishing an update until release is called.
func (s *Simulator) Hold(node string) (release func()) { return s.hold(task{rebooting, node}) }

// HoldRendering keeps the pool's spec.configuration from moving until release is called.
func (s *Simulator) HoldRendering(pool string) (release func()) { return s.hold(task{rendering, pool}) }

// HoldStatus freezes the pool's status, and starts no node's update, until release is called.
func (s *Simulator) HoldStatus(pool string) (release func()) { return s.hold(task{reporting, pool}) }

func (s *Simulator) hold(work task) func() {
	s.change(func() { s.holds[work]++ })
	return sync.OnceFunc(func() { s.change(func() { s.holds[work]-- }) })
}

// Break makes the node's updates fail with the reason, which degrades its pool, until repair is called.
func (s *Simulator) Break(node, reason string) (repair func()) {
	s.change(func() { s.broken[node] = reason })
	return func() { s.change(func() { delete(s.broken, node) }) }
}

func (s *Simulator) change(edit func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	edit()
	s.poke()
}
