package hcp

import (
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
)

const (
	// ControlPlaneOperatorCommand is the program in HyperShift's control-plane-operator image.
	ControlPlaneOperatorCommand = "/usr/bin/control-plane-operator"
	// AvailabilityProberName names the prober's container, its subcommand and its image key.
	AvailabilityProberName = "availability-prober"
)

// APIServerURL returns the hosted cluster's API server as pods in the HCP's namespace reach it.
func APIServerURL(platform hyperv1.PlatformType) string {
	if platform == hyperv1.IBMCloudPlatform {
		return "https://kube-apiserver:2040"
	}
	return "https://kube-apiserver:6443"
}

// AvailabilityProber returns the init container that holds a pod back until the hosted cluster's
// API server is ready. The image is control-plane-operator's.
func AvailabilityProber(image string, platform hyperv1.PlatformType) corev1.Container {
	return corev1.Container{
		Name:                     AvailabilityProberName,
		Image:                    image,
		ImagePullPolicy:          corev1.PullIfNotPresent,
		Command:                  []string{ControlPlaneOperatorCommand, AvailabilityProberName, "--target", APIServerURL(platform) + "/readyz"},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
}
