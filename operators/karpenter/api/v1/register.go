// Package v1 holds OpenshiftEC2NodeClass, with which the users of a hosted cluster describe Karpenter's nodes.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=karpenter.hypershift.openshift.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The CRD belongs in each hosted cluster, so the operator embeds it.
//go:generate controller-gen object crd paths=. output:crd:dir=../../internal/guest

var (
	// GroupVersion is the API group and version of this package.
	GroupVersion = schema.GroupVersion{Group: "karpenter.hypershift.openshift.io", Version: "v1"}
	// GroupVersionKind identifies OpenshiftEC2NodeClass.
	GroupVersionKind = GroupVersion.WithKind("OpenshiftEC2NodeClass")
)

// AddToScheme registers the types of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &OpenshiftEC2NodeClass{}, &OpenshiftEC2NodeClassList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
