package controller

import (
	"context"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	setKind     = machinev1.GroupVersion.WithKind("MachineSet")
	machineKind = machinev1.GroupVersion.WithKind("Machine")
)

// machineSet is a set as the server stores it. A cluster's CRD can be newer than our Go types, which
// lack status.labelSelector and would drop new fields from the template, so sets are read unstructured.
type machineSet struct {
	*machinev1.MachineSet
	stored *unstructured.Unstructured
}

func newSetObject() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(setKind)
	return object
}

func readSet(ctx context.Context, from client.Reader, key client.ObjectKey) (machineSet, error) {
	stored := newSetObject()
	if err := from.Get(ctx, key, stored, client.UnsafeDisableDeepCopy); err != nil {
		return machineSet{}, fmt.Errorf("reading the MachineSet: %w", err)
	}
	return decodeSet(stored)
}

func decodeSet(stored *unstructured.Unstructured) (machineSet, error) {
	set := machineSet{MachineSet: &machinev1.MachineSet{}, stored: stored}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, set.MachineSet); err != nil {
		return machineSet{}, fmt.Errorf("decoding MachineSet %s: %w", stored.GetName(), err)
	}
	return set, nil
}

func (s machineSet) key() client.ObjectKey { return client.ObjectKeyFromObject(s.MachineSet) }

func (s machineSet) controllerReference() metav1.OwnerReference {
	return *metav1.NewControllerRef(s.MachineSet, setKind)
}

func (s machineSet) labelSelector() string {
	selector, _, _ := unstructured.NestedString(s.stored.Object, "status", "labelSelector") // absent reads as ""
	return selector
}

func (s machineSet) machinePrefix() string { return s.Name + "-" }

// newMachine returns a Machine with the template's labels, annotations and whole spec.
func (s machineSet) newMachine(name string) *unstructured.Unstructured {
	machine := &unstructured.Unstructured{}
	machine.SetGroupVersionKind(machineKind)
	machine.SetNamespace(s.Namespace)
	machine.SetName(name)
	machine.SetGenerateName(s.machinePrefix())
	machine.SetLabels(s.Spec.Template.Labels)
	machine.SetAnnotations(s.Spec.Template.Annotations)
	machine.SetOwnerReferences([]metav1.OwnerReference{s.controllerReference()})
	if spec, found, _ := unstructured.NestedFieldCopy(s.stored.Object, "spec", "template", "spec"); found {
		machine.Object["spec"] = spec
	}
	return machine
}
