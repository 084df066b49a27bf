// Package karpenter holds the names, labels and taints that HyperShift, the Karpenter operator and
// its nodes agree on. GetHCP and ErrHCPNotFound are in package hcp of the shared module.
//
//nolint:revive // The names are those of HyperShift's package, so that callers only change an import.
package karpenter

import (
	"fmt"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
)

const (
	// KarpenterFinalizer holds a HostedControlPlane until Karpenter's nodes are gone.
	KarpenterFinalizer = "hypershift.openshift.io/karpenter-finalizer"
	// ManagedByKarpenterLabel is "true" on token and user-data Secrets. Without it HyperShift deletes them.
	ManagedByKarpenterLabel = "hypershift.openshift.io/managed-by-karpenter"
	// KarpenterNodeClassKubeletConfigLabel is "true" on the ConfigMap of a class's kubelet settings.
	KarpenterNodeClassKubeletConfigLabel = "hypershift.openshift.io/karpenter-nodeclass-kubelet-config"
	// KarpenterTaintConfigMapName names the kubelet settings of the classes that have none of their own.
	KarpenterTaintConfigMapName = "set-karpenter-taint"
	// KarpenterSubnetsConfigMapName names the list of subnets that HyperShift gives to PrivateLink.
	KarpenterSubnetsConfigMapName = "karpenter-subnets"

	amiLabel = "hypershift.openshift.io/ami"
)

// IsKarpenterEnabled reports whether a hosted cluster asks for Karpenter on AWS.
func IsKarpenterEnabled(autoNode *hyperv1.AutoNode) bool {
	if autoNode == nil || autoNode.Provisioner == nil || autoNode.Provisioner.Karpenter == nil {
		return false
	}
	return autoNode.Provisioner.Name == hyperv1.ProvisionerKarpenter && autoNode.Provisioner.Karpenter.Platform == hyperv1.AWSPlatform
}

// SupportedArchitectures returns the architectures that Karpenter's nodes can have on a platform.
func SupportedArchitectures(platform hyperv1.PlatformType) ([]string, error) {
	if platform != hyperv1.AWSPlatform {
		return nil, fmt.Errorf("unsupported platform: %s", platform)
	}
	return []string{hyperv1.ArchitectureAMD64, hyperv1.ArchitectureARM64}, nil
}

// ArchToAMILabelKey returns the label of a user-data Secret that holds an architecture's AMI.
func ArchToAMILabelKey(arch string) string {
	if arch == hyperv1.ArchitectureAMD64 {
		return amiLabel
	}
	return amiLabel + "-" + arch
}

// KarpenterNodeClassKubeletConfigName returns the name of the ConfigMap of a class's kubelet settings.
func KarpenterNodeClassKubeletConfigName(className string) string {
	return "karpenter-kubelet-" + className
}

// KarpenterNodePoolName returns the name under which HyperShift's ignition server knows a class.
func KarpenterNodePoolName(class *v1.OpenshiftEC2NodeClass) string {
	return class.Name + "-karpenter"
}
