package schedulerobjects

import (
	"crypto/sha256"
	"fmt"
	"path"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/manifest"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/shared/workload"
)

// The labels, and taints, of control-plane nodes.
const (
	ControlPlaneRole = "node-role.kubernetes.io/control-plane"
	MasterRole       = "node-role.kubernetes.io/master"
)

const (
	// electsAnnotation marks pods that schedule only while they hold the Lease.
	electsAnnotation = "numaresources.nodeworks.io/leader-elect"
	configDir        = "/etc/kubernetes"
	dumpDir          = "/run/pfpstatus"
)

func deployment(in Input, config *corev1.ConfigMap) *appsv1.Deployment {
	annotations := manifest.PodAnnotations(in.Cluster.Platform)
	annotations["configmap.hash"] = fmt.Sprintf("SHA256:%x", sha256.Sum256([]byte(config.Data[configFile])))
	annotations[electsAnnotation] = "true"
	selector := &metav1.LabelSelector{MatchLabels: podLabels()}
	pod := corev1.PodSpec{
		ServiceAccountName: Name,
		PriorityClassName:  manifest.PriorityClass,
		SecurityContext:    &corev1.PodSecurityContext{RunAsNonRoot: new(true)},
		Containers:         []corev1.Container{container(in)},
		Volumes: []corev1.Volume{{
			Name:      "etckubernetes",
			ConfigMap: &corev1.ConfigMapVolumeSource{Name: config.Name},
		}},
		Tolerations: []corev1.Toleration{
			{Key: ControlPlaneRole, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
			{Key: MasterRole, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
		},
		Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
			Weight:     100,
			Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: ControlPlaneRole, Operator: corev1.NodeSelectorOpExists}}},
		}}}},
		TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{
			TopologyKey: corev1.LabelHostname, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: selector, MatchLabelKeys: []string{appsv1.DefaultDeploymentUniqueLabelKey},
		}},
	}
	if in.Cluster.Platform == platform.Kubernetes { // OpenShift picks a user from the namespace's range.
		pod.SecurityContext.RunAsUser = new(int64(65532))
	}
	if in.Spec.CacheResyncDebug != numav1.CacheResyncDebugDisabled {
		pod.Volumes = append(pod.Volumes, corev1.Volume{
			Name:     "runpfpstatus",
			EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: new(resource.MustParse("64Mi"))},
		})
		scheduler := &pod.Containers[0]
		scheduler.VolumeMounts = append(scheduler.VolumeMounts, corev1.VolumeMount{Name: "runpfpstatus", MountPath: dumpDir})
		scheduler.Env = []corev1.EnvVar{{Name: "PFP_STATUS_DUMP", Value: dumpDir}}
	}
	return &appsv1.Deployment{
		Namespace: in.Namespace, Name: Name, Labels: podLabels(),
		Spec: appsv1.DeploymentSpec{
			Replicas: &in.Replicas,
			Selector: selector,
			Strategy: strategy(in.Running),
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: podLabels(), Annotations: annotations}, Spec: pod},
		},
	}
}

func container(in Input) corev1.Container {
	probe := func(path string) *corev1.Probe { return manifest.Probe(corev1.URISchemeHTTPS, "https", path) }
	scheduler := corev1.Container{
		Name:            Name,
		Image:           in.Image,
		ImagePullPolicy: in.PullPolicy,
		Command:         []string{"/bin/kube-scheduler"},
		Args: append([]string{"--config=" + path.Join(configDir, configFile), fmt.Sprintf("-v=%d", in.Spec.LogLevel.Verbosity())},
			in.Cluster.TLS.Args("--tls-")...),
		Ports:                    []corev1.ContainerPort{{Name: "https", ContainerPort: servingPort, Protocol: corev1.ProtocolTCP}},
		VolumeMounts:             []corev1.VolumeMount{{Name: "etckubernetes", MountPath: configDir, ReadOnly: true}},
		Resources:                corev1.ResourceRequirements{Requests: amounts("150m", "500Mi")},
		SecurityContext:          manifest.Confined(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		StartupProbe:             probe("/healthz"),
		LivenessProbe:            probe("/healthz"),
	}
	scheduler.StartupProbe.PeriodSeconds, scheduler.StartupProbe.FailureThreshold = 2, 150
	if !in.ForeignImage { // A scheduler older than 1.31 has no such path.
		scheduler.ReadinessProbe = probe("/readyz")
	}
	if in.Guaranteed {
		scheduler.Resources = corev1.ResourceRequirements{Requests: amounts("600m", "1200Mi"), Limits: amounts("600m", "1200Mi")}
	}
	return scheduler
}

func amounts(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

// strategy keeps two schedulers from working under one name. The stock operator's single replica takes
// no Lease, so it must be gone before its successor starts. Every other rollout overlaps safely.
func strategy(running *appsv1.Deployment) appsv1.DeploymentStrategy {
	if running != nil {
		unelected := running.Spec.Template.Annotations[electsAnnotation] == "" && ptr.Deref(running.Spec.Replicas, 1) <= 1
		beingReplaced := running.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && !workload.Updated(running)
		if unelected || beingReplaced {
			return appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
		}
	}
	// Left to the server's defaults these would have no owner, and no later apply could drop them for Recreate.
	return appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(0))},
	}
}
