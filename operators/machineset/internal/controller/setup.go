// Package controller keeps each MachineSet at its replica count.
//
// Its caches only ever say that there may be work. Whatever it creates, deletes or adopts, it decides
// from the set and then its Machines as the API server has them, read in that order: the cluster
// autoscaler marks a Machine before it lowers the count, so whoever sees the count then sees the mark.
package controller

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

const (
	// name is stock's, so that dashboards and event filters keep working.
	name         = "machineset_controller"
	fieldManager = "nodeworks-machineset-operator"
	// workers is how many sets are served at once. They mostly wait for the API server.
	workers = 32
)

// Options says how the controller behaves.
type Options struct {
	// MigrationGate is the MachineAPIMigration feature gate.
	MigrationGate bool
	// ObserveOnly reports plans in the log and in metrics, and writes nothing.
	ObserveOnly bool
}

// Reconciler serves MachineSets.
type Reconciler struct {
	// Client reads from the manager's cache.
	Client client.Client

	options  Options
	live     client.Reader
	poster   poster
	events   events.EventRecorder
	clock    clock.PassiveClock
	memories memories
	slots    *semaphore.Weighted
	// selectorPruned is true while the CRD is one that has no status.labelSelector.
	selectorPruned atomic.Bool
}

// New returns a reconciler on mgr's cache, to which it adds its indexes.
func New(ctx context.Context, mgr manager.Manager, options Options) (*Reconciler, error) {
	if err := errors.Join(machinev1.Install(mgr.GetScheme()), corev1.AddToScheme(mgr.GetScheme())); err != nil {
		return nil, err
	}
	if err := requireCRDs(mgr.GetRESTMapper()); err != nil {
		return nil, err
	}
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return nil, fmt.Errorf("indexing Machines and their sets: %w", err)
	}
	cached, err := client.New(mgr.GetConfig(), client.Options{
		HTTPClient: mgr.GetHTTPClient(),
		Scheme:     mgr.GetScheme(),
		Mapper:     mgr.GetRESTMapper(),
		Cache:      &client.CacheOptions{Reader: mgr.GetCache(), Unstructured: true},
		FieldOwner: fieldManager,
	})
	if err != nil {
		return nil, err
	}
	machines, err := newPoster(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	return &Reconciler{
		Client:  cached,
		options: options,
		live:    mgr.GetAPIReader(),
		poster:  machines,
		events:  mgr.GetEventRecorder(name),
		clock:   clock.RealClock{},
		slots:   semaphore.NewWeighted(sharedSlots),
	}, nil
}

// Register makes mgr run the reconciler whenever a set, one of its Machines, an orphan or a member's Node changes.
func (r *Reconciler) Register(mgr manager.Manager) error {
	return operator.NewController(mgr, name, workers).
		For(newSetObject()).
		Watches(&machinev1.Machine{}, r.gathering(r.setsOfMachine), builder.WithPredicates(machineChanged)).
		Watches(&corev1.Node{}, r.gathering(r.setsOfNode), builder.WithPredicates(readinessChanged)).
		Complete(r)
}

func requireCRDs(mapper meta.RESTMapper) error {
	for _, kind := range []schema.GroupVersionKind{setKind, machineKind} {
		_, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if meta.IsNoMatchError(err) {
			return fmt.Errorf("the cluster does not serve %s in %s: install the Machine and MachineSet CRDs", kind.Kind, kind.GroupVersion())
		}
		if err != nil {
			return fmt.Errorf("looking up %s: %w", kind.Kind, err)
		}
	}
	return nil
}
