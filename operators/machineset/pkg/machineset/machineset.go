// Package machineset puts the MachineSet controller into a manager of your own, under the names of
// machine-api-operator's package. It is the very controller that machineset-operator runs.
package machineset

import (
	"context"
	"errors"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/component-base/featuregate"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
)

const (
	// DeleteNodeAnnotation marks a Machine, not a Node, to go first at the next scale-down.
	DeleteNodeAnnotation = planner.DeleteAnnotation

	// MigrationGate is the feature gate for OpenShift's migration to Cluster API.
	MigrationGate featuregate.Feature = "MachineAPIMigration"

	// LeaseName is the Lease that the stock controller and ours share.
	LeaseName = "cluster-api-provider-machineset-leader"
	// StockNamespace is where OpenShift keeps that Lease and its Machines.
	StockNamespace = "openshift-machine-api"
)

// Add registers the controller with mgr. The options are not used. gate may be nil, or not know MigrationGate;
// that counts as off.
func Add(mgr manager.Manager, _ manager.Options, gate featuregate.MutableFeatureGate) error {
	r, err := NewReconciler(context.Background(), mgr, gate)
	if err != nil {
		return err
	}
	return r.reconciler.Register(mgr)
}

// ReconcileMachineSet reconciles MachineSets.
type ReconcileMachineSet struct {
	client.Client
	reconciler *controller.Reconciler
}

// NewReconciler returns a reconciler on mgr's cache, for a caller that sets up its own watches.
func NewReconciler(ctx context.Context, mgr manager.Manager, gate featuregate.MutableFeatureGate) (*ReconcileMachineSet, error) {
	var options controller.Options
	if gate != nil {
		_, known := gate.GetAll()[MigrationGate] // Enabled panics on a gate that it does not know
		options.MigrationGate = known && gate.Enabled(MigrationGate)
	}
	reconciler, err := controller.New(ctx, mgr, options)
	if err != nil {
		return nil, err
	}
	return &ReconcileMachineSet{Client: reconciler.Client, reconciler: reconciler}, nil
}

// Reconcile makes one pass over a set. A missing set gives an empty result and no error.
// Calls for the same set must not overlap.
func (r *ReconcileMachineSet) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if r.reconciler == nil {
		return reconcile.Result{}, errors.New("a ReconcileMachineSet must come from NewReconciler to reconcile")
	}
	return r.reconciler.Reconcile(ctx, request)
}

// MachineToMachineSets returns a request for each set in the Machine's namespace whose selector matches it,
// or none if the Machine has a controller or is gone.
func (r *ReconcileMachineSet) MachineToMachineSets(ctx context.Context, machine *machinev1.Machine) []reconcile.Request {
	return controller.SetsSelectingOrphan(ctx, r.Client, client.ObjectKeyFromObject(machine))
}
