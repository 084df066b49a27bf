package scheduler

import (
	"errors"
	"fmt"
	"maps"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

// DeploymentConfig is how many scheduler pods run, where, and with what resources.
type DeploymentConfig struct {
	Replicas int32
	// Pod is the placement, labels, annotations and request overrides of the HCP.
	Pod            hcp.PodSettings
	Resources      corev1.ResourceRequirements
	LivenessProbe  *corev1.Probe
	ReadinessProbe *corev1.Probe
	// RunAsUser is nil on clusters whose SecurityContextConstraints assign the user.
	RunAsUser *int64
}

// DeploymentInput is everything that goes into the scheduler's Deployment.
type DeploymentInput struct {
	Owner  OwnerRef
	Config DeploymentConfig
	// Image is a release's hyperkube, unless PlainImage is set.
	Image string
	// PlainImage says that Image holds Kubernetes' own kube-scheduler. That exits on a gate it does not
	// know, and which those are depends on its version, so it is given none.
	PlainImage  bool
	ProberImage string
	// FeatureGates are of the form Name=true or Name=false.
	FeatureGates []string
	// CipherSuites are IANA names.
	CipherSuites  []string
	MinTLSVersion string
	// LogLevel is the verbosity; nil means 2.
	LogLevel *int32
	Platform hyperv1.PlatformType
	// SchedulerConfig is the ConfigMap to mount. A change of its file restarts the pods.
	SchedulerConfig *corev1.ConfigMap
	// Kubeconfig is the content of Secret KubeconfigSecretName, if known. A change restarts the pods.
	Kubeconfig *corev1.Secret
	// ServingCert is mounted and served; a change restarts the pods. With nil the scheduler makes its own.
	ServingCert *corev1.Secret
}

// ReconcileDeployment sets the owner and spec of a named Deployment. It keeps an existing selector,
// which cannot change, and existing resources of the scheduler's container. After an error the
// Deployment is as it was.
func ReconcileDeployment(deployment *appsv1.Deployment, in DeploymentInput) error {
	if in.Image == "" || in.ProberImage == "" {
		return errors.New("the scheduler's image and the availability prober's are both required")
	}
	if in.SchedulerConfig == nil || in.SchedulerConfig.Data[KubeSchedulerConfigKey] == "" {
		return fmt.Errorf("the scheduler's ConfigMap has no key %s", KubeSchedulerConfigKey)
	}
	container, err := schedulerContainer(in)
	if err != nil {
		return err
	}
	for _, existing := range deployment.Spec.Template.Spec.Containers {
		if existing.Name == container.Name && len(existing.Resources.Requests)+len(existing.Resources.Limits) > 0 {
			container.Resources = existing.Resources
		}
	}
	prober := hcp.AvailabilityProber(in.ProberImage, in.Platform)
	prober.SecurityContext = restricted()

	spec := &deployment.Spec
	if spec.Selector == nil {
		spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": deployment.Name}}
	}
	spec.Replicas = new(in.Config.Replicas)
	spec.RevisionHistoryLimit = new(int32(2))
	spec.Strategy = strategy(in.Config.Replicas)
	spec.Template = corev1.PodTemplateSpec{
		Labels: maps.Clone(spec.Selector.MatchLabels), Annotations: contentHashes(in),
		Spec: corev1.PodSpec{
			AutomountServiceAccountToken: new(false),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsUser:      in.Config.RunAsUser,
				RunAsNonRoot:   new(true),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			InitContainers: []corev1.Container{prober},
			Containers:     []corev1.Container{container},
		},
	}
	addVolumes(&spec.Template.Spec, in)
	in.Config.Pod.ApplyTo(deployment)
	in.Owner.ApplyTo(deployment)
	return nil
}

// strategy keeps a ready pod through every rollout, so one that never gets ready stops nothing.
func strategy(replicas int32) appsv1.DeploymentStrategy {
	var surge, unavailable int32 = 1, 0
	if replicas > 1 {
		// Each replica needs a zone of its own, and there may be none left for an extra pod.
		surge, unavailable = 0, 1
	}
	return appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(surge)), MaxUnavailable: new(intstr.FromInt32(unavailable))},
	}
}
