package controller

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/shared/node"
)

func trim(object any) (any, error) {
	switch object := object.(type) {
	case *machinev1.Machine:
		return trimMachine(object), nil
	case *corev1.Node:
		return trimNode(object), nil
	default:
		return cache.TransformStripManagedFields()(object)
	}
}

func trimMachine(machine *machinev1.Machine) *machinev1.Machine {
	trimmed := &machinev1.Machine{
		Namespace:         machine.Namespace,
		Name:              machine.Name,
		UID:               machine.UID,
		ResourceVersion:   machine.ResourceVersion,
		CreationTimestamp: machine.CreationTimestamp,
		DeletionTimestamp: machine.DeletionTimestamp,
		Labels:            machine.Labels,
		OwnerReferences:   machine.OwnerReferences,
		Status: machinev1.MachineStatus{
			NodeRef:      machine.Status.NodeRef,
			ErrorReason:  machine.Status.ErrorReason,
			ErrorMessage: machine.Status.ErrorMessage,
			Phase:        machine.Status.Phase,
		},
	}
	for _, annotation := range planner.DeleteAnnotations() {
		if value, found := machine.Annotations[annotation]; found {
			metav1.SetMetaDataAnnotation(&trimmed.ObjectMeta, annotation, value)
		}
	}
	return trimmed
}

func trimNode(whole *corev1.Node) *corev1.Node {
	trimmed := &corev1.Node{Name: whole.Name, ResourceVersion: whole.ResourceVersion}
	if ready := node.GetReadyCondition(&whole.Status); ready != nil {
		trimmed.Status.Conditions = []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: ready.Status, LastTransitionTime: ready.LastTransitionTime},
		}
	}
	return trimmed
}
