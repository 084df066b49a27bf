package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/shared/node"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

const (
	byController = "nodeworks.io/controller"
	byNode       = "nodeworks.io/node"
	// noController is the byController value of orphans. No UID looks like it.
	noController = "none"
	bySetLabel   = "nodeworks.io/set-label"
	// setLabel is in the selector of every set that OpenShift's installer writes. Through it, orphans and
	// sets find each other without a look at all the others, which matters after a restore from a backup.
	setLabel = "machine.openshift.io/cluster-api-machineset"

	resyncPeriod = 10 * time.Minute
)

// CacheOptions returns the cache for a manager that runs only this controller: it keeps just the fields
// that the controller reads. An empty namespace means all.
func CacheOptions(namespace string) cache.Options {
	return cache.Options{SyncPeriod: new(resyncPeriod), DefaultTransform: trim, DefaultNamespaces: operator.InNamespace(namespace)}
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &machinev1.Machine{}, byController, func(machine client.Object) []string {
			if controller := metav1.GetControllerOfNoCopy(machine); controller != nil {
				return []string{string(controller.UID)}
			}
			return []string{noController, orphansWith(machine.GetLabels()[setLabel])}
		}),
		indexer.IndexField(ctx, newSetObject(), bySetLabel, func(set client.Object) []string {
			value, _, _ := unstructured.NestedString(set.(*unstructured.Unstructured).Object, "spec", "selector", "matchLabels", setLabel)
			return []string{value}
		}),
		indexer.IndexField(ctx, &machinev1.Machine{}, byNode, func(machine client.Object) []string {
			if ref := machine.(*machinev1.Machine).Status.NodeRef; ref != nil {
				return []string{ref.Name}
			}
			return nil
		}),
	)
}

// orphansWith returns the second byController value of the orphans whose setLabel has a value.
func orphansWith(value string) string { return noController + "=" + value }

// cachedMachines returns the Machines that set controls, and the orphans that it may select.
func (r *Reconciler) cachedMachines(ctx context.Context, set machineSet) ([]*machinev1.Machine, error) {
	owned, err := listMachines(ctx, r.Client, client.InNamespace(set.Namespace), client.MatchingFields{byController: string(set.UID)})
	if err != nil {
		return nil, err
	}
	candidates := noController
	if value := set.Spec.Selector.MatchLabels[setLabel]; value != "" {
		candidates = orphansWith(value)
	}
	orphans, err := listMachines(ctx, r.Client, client.InNamespace(set.Namespace), client.MatchingFields{byController: candidates})
	return append(owned, orphans...), err
}

// listMachines returns Machines that may share memory with the cache, so they must not be changed.
func listMachines(ctx context.Context, from client.Reader, options ...client.ListOption) ([]*machinev1.Machine, error) {
	var list machinev1.MachineList
	if err := from.List(ctx, &list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, fmt.Errorf("listing Machines: %w", err)
	}
	machines := make([]*machinev1.Machine, len(list.Items))
	for i := range list.Items {
		machines[i] = &list.Items[i]
	}
	return machines, nil
}

// cachedNodes looks up the Nodes of machines.
func (r *Reconciler) cachedNodes(ctx context.Context, machines []*machinev1.Machine) (planner.Nodes, error) {
	readiness := make(map[string]node.Readiness, len(machines))
	var cached corev1.Node
	for _, machine := range machines {
		ref := machine.Status.NodeRef
		if ref == nil || ref.Name == "" {
			continue
		}
		err := r.Client.Get(ctx, client.ObjectKey{Name: ref.Name}, &cached, client.UnsafeDisableDeepCopy)
		if err == nil {
			readiness[ref.Name] = node.ReadinessOf(&cached)
		} else if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading Node %s: %w", ref.Name, err)
		}
	}
	return func(name string) node.Readiness { return readiness[name] }, nil
}
