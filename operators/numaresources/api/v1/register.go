// Package v1 holds the NUMAResourcesOperator and NUMAResourcesScheduler resources. Their schemas are
// those of OpenShift's NUMA Resources Operator, except that a scheduler needs no imageSpec.
//
// +kubebuilder:object:generate=true
// +groupName=nodetopology.openshift.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate controller-gen object paths=.
//go:generate controller-gen crd paths=../... output:crd:dir=../../../../manifests/numaresources/crds

// GroupVersion is the stored version of both resources.
var GroupVersion = schema.GroupVersion{Group: "nodetopology.openshift.io", Version: "v1"}

// A cluster has at most one object of each kind, under these names. Only v1 refuses to create others;
// its rule lets a status through, so that one created as v1alpha1 can be told why it is not served.
const (
	OperatorName  = "numaresourcesoperator"
	SchedulerName = "numaresourcesscheduler"
)

// AddToScheme registers both resources.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&NUMAResourcesOperator{}, &NUMAResourcesOperatorList{},
		&NUMAResourcesScheduler{}, &NUMAResourcesSchedulerList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
