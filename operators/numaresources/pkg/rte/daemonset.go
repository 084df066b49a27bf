package rte

import (
	"cmp"
	"fmt"
	"path"

	"github.com/k8stopologyawareschedwg/podfingerprint"
	securityv1 "github.com/openshift/api/security/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/manifest"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/exporterconfig"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/shared/cli"
)

// Where the kubelet keeps its files unless a distribution moves them.
const (
	DefaultPodResourcesDir   = "/var/lib/kubelet/pod-resources"
	DefaultKubeletConfigFile = "/var/lib/kubelet/config.yaml"
)

// KubeletCAKey is the key, in a pool's ConfigMap, of the roots that sign the kubelets' certificates.
const KubeletCAKey = "kubelet-ca.crt"

const (
	sysfsMount         = "/host-sys"
	podResourcesMount  = "/host-podresources"
	kubeletConfigMount = "/host-kubelet/config.yaml"
	healthPort         = 8081
)

func daemonSetTemplate(on platform.Platform, namespace string) *appsv1.DaemonSet {
	exporters := &metav1.LabelSelector{MatchLabels: PodLabels()}
	return &appsv1.DaemonSet{
		Namespace: namespace,
		Spec: appsv1.DaemonSetSpec{
			Selector: exporters,
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
				Type:          appsv1.RollingUpdateDaemonSetStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("25%"))},
			},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: PodLabels(), Annotations: manifest.PodAnnotations(on)},
				Spec: corev1.PodSpec{
					ServiceAccountName: accountName,
					PriorityClassName:  manifest.PriorityClass,
					ReadinessGates: []corev1.PodReadinessGate{
						{ConditionType: exporterconfig.ConditionFetched}, {ConditionType: exporterconfig.ConditionUpdated},
					},
					Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
						// All namespaces count, or an exporter that someone else runs could share the node.
						RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
							{LabelSelector: exporters, NamespaceSelector: &metav1.LabelSelector{}, TopologyKey: corev1.LabelHostname},
						},
					}},
				},
			},
		},
	}
}

// Exporter holds the settings that all pools' exporters share.
type Exporter struct {
	Cluster    platform.Info
	Image      string
	PullPolicy corev1.PullPolicy
	// ForeignImage says that Image may hold the stock exporter, which serves no probe and needs its timer.
	ForeignImage bool
	LogLevel     numav1.LogLevel
	// PodResourcesDir is the host's folder with kubelet.sock. Default: DefaultPodResourcesDir.
	PodResourcesDir string
	// KubeletConfigFile, if set, is the host file to fall back on for kubelet settings on plain Kubernetes.
	KubeletConfigFile string
}

// SELinuxPolicyFor returns the policy under which a group's exporters run.
func SELinuxPolicyFor(cluster platform.Info, group *numav1.NodeGroup) SELinuxPolicy {
	if numav1.CustomSELinuxPolicy.In(group.Annotations) || cluster.Platform == platform.OpenShift && !cluster.AtLeast(4, 18) {
		return LegacyPolicy
	}
	return BuiltInPolicy
}

// Update is the operator's GenerateDesiredManifestUpdater: it gives a pool's DaemonSet its container.
//
// The container requests no CPU or memory. At its priority, a request would evict workloads from a full node.
func (e Exporter) Update(pool string, gdm *GeneratedDesiredManifest) error {
	config := gdm.NodeGroup.DefaultedConfig()
	args, err := e.args(config)
	if err != nil {
		return err
	}
	template := &gdm.DaemonSet.Spec.Template
	template.Spec.Tolerations = config.Tolerations
	template.Spec.Containers = []corev1.Container{{
		Name:                     ContainerName,
		Image:                    e.Image,
		ImagePullPolicy:          e.PullPolicy,
		Command:                  []string{"/bin/resource-topology-exporter"},
		Args:                     args,
		Env:                      environment(pool),
		SecurityContext:          manifest.Confined(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		Ports: []corev1.ContainerPort{
			{Name: metricsPortName, ContainerPort: metricsPort, Protocol: corev1.ProtocolTCP},
			{Name: "health", ContainerPort: healthPort, Protocol: corev1.ProtocolTCP},
		},
	}}
	container := &template.Spec.Containers[0]
	// The kubelet's socket belongs to root.
	container.SecurityContext.RunAsUser, container.SecurityContext.RunAsGroup = new(int64(0)), new(int64(0))
	if !e.ForeignImage {
		container.LivenessProbe = manifest.Probe(corev1.URISchemeHTTP, "health", "/healthz")
	}
	if e.Cluster.Platform.HasOpenShiftAPIs() {
		policy := SELinuxPolicyFor(e.Cluster, gdm.NodeGroup)
		container.SecurityContext.SELinuxOptions = policy.options()
		metav1.SetMetaDataAnnotation(&template.ObjectMeta, securityv1.RequiredSCCAnnotation, policy.SCC)
	}
	e.mountVolumes(&template.Spec, gdm.DaemonSet.Name)
	return nil
}

// args holds only flags that the stock exporter has too. Ours alone go in the environment, where it ignores them.
func (e Exporter) args(config numav1.NodeGroupConfig) ([]string, error) {
	period, err := config.InfoRefreshPeriod.Parse()
	if err != nil {
		return nil, fmt.Errorf("config.infoRefreshPeriod: %w", err)
	}
	if config.InfoRefreshMode == numav1.InfoRefreshEvents && !e.ForeignImage {
		period = 0
	}
	args := []string{
		"--sysfs=" + sysfsMount,
		"--podresources-socket=unix://" + podResourcesMount + "/kubelet.sock",
		"--sleep-interval=" + period.String(),
		"--refresh-node-resources",
		"--metrics-mode=httptls",
		fmt.Sprintf("--metrics-port=%d", metricsPort),
		fmt.Sprintf("-v=%d", e.LogLevel.Verbosity()),
	}
	switch config.PodsFingerprinting {
	case numav1.PodsFingerprintingDisabled:
		args = append(args, "--pods-fingerprint=false")
	case numav1.PodsFingerprintingEnabled:
		args = append(args, "--pods-fingerprint", "--pods-fingerprint-method="+podfingerprint.MethodAll)
	default:
		args = append(args, "--pods-fingerprint", "--pods-fingerprint-method="+podfingerprint.MethodWithExclusiveResources)
	}
	if config.InfoRefreshPause == numav1.Enabled {
		args = append(args, "--no-publish")
	}
	if e.readsKubeletConfigFile() {
		args = append(args, "--kubelet-config-file="+kubeletConfigMount)
	}
	return append(args, e.Cluster.TLS.Args("--metrics-tls-")...), nil
}

func (e Exporter) readsKubeletConfigFile() bool {
	return e.Cluster.Platform == platform.Kubernetes && e.KubeletConfigFile != ""
}

func environment(pool string) []corev1.EnvVar {
	field := func(name, path string) corev1.EnvVar {
		return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path}}}
	}
	return []corev1.EnvVar{
		field("NODE_NAME", "spec.nodeName"),
		field("REFERENCE_NAMESPACE", "metadata.namespace"),
		field("REFERENCE_POD_NAME", "metadata.name"),
		{Name: cli.EnvName("pool"), Value: pool},
		{Name: cli.EnvName("metrics-auth"), Value: "true"},
		{Name: cli.EnvName("health-probe-bind-address"), Value: fmt.Sprintf(":%d", healthPort)},
		{Name: cli.EnvName("kubelet-ca-file"), Value: path.Join(exporterconfig.Dir, KubeletCAKey)},
	}
}

func (e Exporter) mountVolumes(pod *corev1.PodSpec, configMap string) {
	mount := func(name, at string, source corev1.VolumeSource) {
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: at, ReadOnly: true})
	}
	host := func(path string, kind corev1.HostPathType) corev1.VolumeSource {
		return corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path, Type: &kind}}
	}
	mount("host-sys", sysfsMount, host("/sys", corev1.HostPathDirectory))
	// A socket on a read-only mount still takes connections.
	mount("host-podresources", podResourcesMount, host(cmp.Or(e.PodResourcesDir, DefaultPodResourcesDir), corev1.HostPathDirectory))
	// The exporter follows this file, so nothing in the pod depends on its content.
	mount("rte-config-volume", exporterconfig.Dir, corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
		Name: configMap, Optional: new(true),
	}})
	mount(metricsSecret, "/etc/secrets/rte", corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: metricsSecret, Optional: new(true)}})
	if e.readsKubeletConfigFile() {
		// Only the file, since its folder holds every pod's secrets; and unchecked, since not every distribution has it.
		mount("host-kubelet-config", kubeletConfigMount, host(e.KubeletConfigFile, corev1.HostPathUnset))
	}
}
