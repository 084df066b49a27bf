package controller

import (
	"context"
	"reflect"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/shared/node"
)

// machineChanged drops the provider's frequent updates to fields that the controller does not read.
var machineChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := trimMachine(e.ObjectOld.(*machinev1.Machine)), trimMachine(e.ObjectNew.(*machinev1.Machine))
	before.ResourceVersion = after.ResourceVersion
	return !reflect.DeepEqual(before, after)
}}

// readinessChanged drops heartbeats.
var readinessChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return !node.ReadinessOf(e.ObjectOld.(*corev1.Node)).Equal(node.ReadinessOf(e.ObjectNew.(*corev1.Node)))
}}

// gatherPerReplica is how long an event waits for others of its set. A pass counts every member, so one
// for each event would make a large set cost the square of its size.
const gatherPerReplica = 50 * time.Microsecond

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// gathering asks for a pass over the sets that an object concerns, the later the larger they are.
func (r *Reconciler) gathering(setsOf handler.MapFunc) handler.EventHandler {
	enqueue := func(ctx context.Context, requests queue, changed client.Object) {
		for _, request := range setsOf(ctx, changed) {
			var replicas int64
			if set := newSetObject(); r.Client.Get(ctx, request.NamespacedName, set, client.UnsafeDisableDeepCopy) == nil {
				replicas, _, _ = unstructured.NestedInt64(set.Object, "spec", "replicas")
			}
			requests.AddAfter(request, time.Duration(min(replicas, planner.MaxReplicas))*gatherPerReplica)
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, requests queue) { enqueue(ctx, requests, e.Object) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, requests queue) { enqueue(ctx, requests, e.Object) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, requests queue) {
			enqueue(ctx, requests, e.ObjectOld)
			enqueue(ctx, requests, e.ObjectNew)
		},
	}
}

func (r *Reconciler) setsOfMachine(ctx context.Context, machine client.Object) []reconcile.Request {
	if metav1.GetControllerOfNoCopy(machine) != nil {
		return controllingSet(machine)
	}
	requests := setsSelecting(ctx, r.Client, machine, client.MatchingFields{bySetLabel: ""})
	if value := machine.GetLabels()[setLabel]; value != "" {
		requests = append(requests, setsSelecting(ctx, r.Client, machine, client.MatchingFields{bySetLabel: value})...)
	}
	return requests
}

func (r *Reconciler) setsOfNode(ctx context.Context, changed client.Object) []reconcile.Request {
	machines, err := listMachines(ctx, r.Client, client.MatchingFields{byNode: changed.GetName()})
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot find the Machine of a Node", "node", changed.GetName())
	}
	var requests []reconcile.Request
	for _, machine := range machines {
		requests = append(requests, controllingSet(machine)...)
	}
	return requests
}

func controllingSet(machine metav1.Object) []reconcile.Request {
	controller := metav1.GetControllerOfNoCopy(machine)
	if controller == nil || controller.Kind != setKind.Kind || !strings.HasPrefix(controller.APIVersion, setKind.Group+"/") {
		return nil
	}
	return []reconcile.Request{{Namespace: machine.GetNamespace(), Name: controller.Name}}
}

// SetsSelectingOrphan returns a request for each set whose selector matches the Machine,
// or none if the Machine has a controller or is gone.
func SetsSelectingOrphan(ctx context.Context, from client.Reader, key client.ObjectKey) []reconcile.Request {
	var machine machinev1.Machine
	err := from.Get(ctx, key, &machine, client.UnsafeDisableDeepCopy)
	if client.IgnoreNotFound(err) != nil {
		log.FromContext(ctx).Error(err, "Cannot read a Machine", "machine", key)
	}
	if err != nil || metav1.GetControllerOfNoCopy(&machine) != nil {
		return nil
	}
	return setsSelecting(ctx, from, &machine)
}

func setsSelecting(ctx context.Context, from client.Reader, machine client.Object, among ...client.ListOption) []reconcile.Request {
	var sets unstructured.UnstructuredList
	sets.SetGroupVersionKind(setKind.GroupVersion().WithKind(setKind.Kind + "List"))
	if err := from.List(ctx, &sets, append(among, client.InNamespace(machine.GetNamespace()), client.UnsafeDisableDeepCopy)...); err != nil {
		log.FromContext(ctx).Error(err, "Cannot find the sets that select a Machine", "machine", client.ObjectKeyFromObject(machine))
	}
	var requests []reconcile.Request
	for i := range sets.Items {
		if selects(&sets.Items[i], machine.GetLabels()) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&sets.Items[i])})
		}
	}
	return requests
}

func selects(stored *unstructured.Unstructured, machineLabels labels.Set) bool {
	// Decoding and validating is the costly part, and matchLabels alone rules out nearly every set.
	matchLabels, _, _ := unstructured.NestedStringMap(stored.Object, "spec", "selector", "matchLabels")
	if !labels.ValidatedSetSelector(matchLabels).Matches(machineLabels) {
		return false
	}
	set, err := decodeSet(stored)
	if err != nil {
		return false
	}
	selector, errs := planner.ParseSelector(&set.Spec.Selector)
	return len(errs) == 0 && selector.Matches(machineLabels)
}
