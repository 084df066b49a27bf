// Package scheduler renders the kube-scheduler of a HyperShift hosted control plane: its configuration
// file and its Deployment. It does no I/O.
package scheduler

import (
	"cmp"
	"errors"

	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

const (
	// ComponentName is HyperShift's name for its scheduler's Deployment and container.
	ComponentName = "kube-scheduler"
	// HyperkubeImageKey names the scheduler's image in a release.
	HyperkubeImageKey = "hyperkube"
	// AvailabilityProberImageKey names the image of the init container.
	AvailabilityProberImageKey = hcp.AvailabilityProberName
	// DefaultUID runs the pod on clusters that assign no user themselves.
	DefaultUID int64 = 1001
)

// ImageProvider gives the images of a release by key.
type ImageProvider interface {
	GetImage(key string) string
}

// Images is an ImageProvider with fixed answers.
type Images map[string]string

// GetImage returns the image of a key, or "".
func (i Images) GetImage(key string) string { return i[key] }

// KubeSchedulerParams is everything that an HCP says about its scheduler.
type KubeSchedulerParams struct {
	FeatureGate             *configv1.FeatureGateSpec
	Scheduler               *configv1.SchedulerSpec
	APIServer               *configv1.APIServerSpec
	OwnerRef                OwnerRef
	HyperkubeImage          string
	AvailabilityProberImage string
	DisableProfiling        bool
	Platform                hyperv1.PlatformType
	// ReleaseMajor is the OpenShift major version whose feature sets apply. Zero means 4.
	ReleaseMajor uint64
	DeploymentConfig
}

// NewKubeSchedulerParams reads an HCP. setDefaultSecurityContext runs the pod as DefaultUID, for
// clusters without SecurityContextConstraints. Resource request overrides are those for HyperShift's
// scheduler, then those for any Deployments named.
//
// The error names each field of the HCP that would give a scheduler that cannot start, or that serves
// weaker TLS than was asked for.
func NewKubeSchedulerParams(
	plane *hyperv1.HostedControlPlane, images ImageProvider, setDefaultSecurityContext bool, deployments ...string,
) (*KubeSchedulerParams, error) {
	pod, podErr := hcp.NewPodSettings(plane, append([]string{ComponentName}, deployments...)...)
	params := &KubeSchedulerParams{
		OwnerRef:                OwnerRef{Reference: new(hcp.OwnerReference(plane))},
		HyperkubeImage:          images.GetImage(HyperkubeImageKey),
		AvailabilityProberImage: images.GetImage(AvailabilityProberImageKey),
		DisableProfiling:        hcp.ProfilingDisabled(plane, ComponentName),
		Platform:                plane.Spec.Platform.Type,
		Replicas:                hcp.Replicas(plane),
		Pod:                     pod,
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("25m"),
			corev1.ResourceMemory: resource.MustParse("150Mi"),
		}},
	}
	// Every release serves /healthz.
	params.SetProbes("/healthz", "/healthz")
	if configuration := plane.Spec.Configuration; configuration != nil {
		params.FeatureGate, params.Scheduler, params.APIServer = configuration.FeatureGate, configuration.Scheduler, configuration.APIServer
	}
	if status := plane.Status.VersionStatus; status != nil {
		if release, err := version.ParseGeneric(status.Desired.Version); err == nil {
			params.ReleaseMajor = uint64(release.Major())
		}
	}
	if setDefaultSecurityContext {
		params.RunAsUser = new(DefaultUID)
	}
	if err := errors.Join(podErr, params.validateTLS()); err != nil {
		return nil, err
	}
	return params, nil
}

// SchedulerPolicy returns the ConfigMap that the HCP names as its scheduler policy. No kube-scheduler
// since 1.23 reads one, so it is only good for a warning.
func (p *KubeSchedulerParams) SchedulerPolicy() configv1.ConfigMapNameReference {
	if p.Scheduler == nil {
		return configv1.ConfigMapNameReference{}
	}
	return p.Scheduler.Policy
}

// SchedulerProfile returns the HCP's profile, LowNodeUtilization by default.
func (p *KubeSchedulerParams) SchedulerProfile() configv1.SchedulerProfile {
	if p.Scheduler == nil {
		return configv1.LowNodeUtilization
	}
	return cmp.Or(p.Scheduler.Profile, configv1.LowNodeUtilization)
}

// Config returns the configuration file that the HCP asks for.
func (p *KubeSchedulerParams) Config() Config {
	config := defaultConfig(p.SchedulerProfile())
	config.DisableProfiling = p.DisableProfiling
	return config
}

// DeploymentInput returns the Deployment settings that the HCP asks for, around a ConfigMap that
// ReconcileConfig has filled.
func (p *KubeSchedulerParams) DeploymentInput(schedulerConfig *corev1.ConfigMap) DeploymentInput {
	return DeploymentInput{
		Owner:           p.OwnerRef,
		Config:          p.DeploymentConfig,
		Image:           p.HyperkubeImage,
		ProberImage:     p.AvailabilityProberImage,
		FeatureGates:    p.FeatureGates(),
		CipherSuites:    p.CipherSuites(),
		MinTLSVersion:   p.MinTLSVersion(),
		SchedulerConfig: schedulerConfig,
		Platform:        p.Platform,
	}
}
