// Package v1alpha1 holds HostedScheduler, which opts a hosted cluster in to the kube-scheduler operator.
//
// +kubebuilder:object:generate=true
// +groupName=scheduler.nodeworks.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate controller-gen object crd paths=. output:crd:dir=../../../../manifests/kube-scheduler/crds

var (
	// GroupVersion is the API group and version of this package.
	GroupVersion = schema.GroupVersion{Group: "scheduler.nodeworks.io", Version: "v1alpha1"}
	// GroupVersionKind identifies HostedScheduler.
	GroupVersionKind = GroupVersion.WithKind("HostedScheduler")
)

// AddToScheme registers the types of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &HostedScheduler{}, &HostedSchedulerList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
