// Package component renders Karpenter as a component of a hosted control plane: its Deployment,
// the objects that go with that, and the status that HyperShift waits on.
package component

import (
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

// The hosted cluster's ServiceAccount that AWS trusts.
const (
	AccountNamespace = metav1.NamespaceSystem
	AccountName      = "karpenter"
)

const (
	kubeconfigDir = "/mnt/kubeconfig"
	kubeconfig    = kubeconfigDir + "/target-kubeconfig"
	tokenDir      = "/var/run/secrets/openshift/serviceaccount"
	tokenFile     = tokenDir + "/token"

	// inputsAnnotation restarts Karpenter when a file that it reads only once has changed.
	inputsAnnotation = "karpenter.nodeworks.io/inputs"
)

var (
	kubeconfigMount  = corev1.VolumeMount{Name: "target-kubeconfig", MountPath: kubeconfigDir}
	tokenMount       = corev1.VolumeMount{Name: "serviceaccount-token", MountPath: tokenDir}
	credentialsMount = corev1.VolumeMount{Name: "provider-creds", MountPath: "/etc/provider"}
)

func deployment(in *hosted.Inputs, image string, settings Settings) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: objectMeta(in.Plane), Spec: appsv1.DeploymentSpec{
		Replicas:             new(int32(1)),
		RevisionHistoryLimit: new(int32(2)),
		Selector:             &metav1.LabelSelector{MatchLabels: selector()},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{
				Labels: map[string]string{"app": Name, "hypershift.openshift.io/need-management-kas-access": "true"},
				Annotations: map[string]string{
					inputsAnnotation: hosted.Digest(in.Secrets[in.KarpenterKubeconfig()]) + hosted.Digest(in.Secrets[hosted.CredentialsSecret]),
				},
			},
			Spec: corev1.PodSpec{
				ServiceAccountName:            Name,
				TerminationGracePeriodSeconds: new(int64(10)),
				InitContainers:                []corev1.Container{prober(in.Plane, settings.ControlPlaneOperatorImage), tokenMinter(settings.ControlPlaneOperatorImage)},
				Containers:                    []corev1.Container{controller(in.Plane, image, settings.Proxy)},
				Volumes: []corev1.Volume{
					{Name: kubeconfigMount.Name, Secret: &corev1.SecretVolumeSource{
						SecretName: in.KarpenterKubeconfig(), DefaultMode: new(int32(0o640)), Items: []corev1.KeyToPath{{Key: "value", Path: "target-kubeconfig"}},
					}},
					{Name: tokenMount.Name, EmptyDir: &corev1.EmptyDirVolumeSource{}},
					{Name: credentialsMount.Name, Secret: &corev1.SecretVolumeSource{SecretName: hosted.CredentialsSecret}},
				},
			},
		},
	}}
}

func controller(plane *hosted.Plane, image string, proxy httpproxy.Config) corev1.Container {
	probe := func(path string) corev1.ProbeHandler {
		return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("http")}}
	}
	return corev1.Container{
		Name:            Name,
		Image:           image,
		ImagePullPolicy: corev1.PullIfNotPresent,
		Env:             environment(plane, proxy),
		Ports: []corev1.ContainerPort{
			{Name: metricsPort, ContainerPort: 8080, Protocol: corev1.ProtocolTCP}, {Name: "http", ContainerPort: 8081, Protocol: corev1.ProtocolTCP},
		},
		LivenessProbe:            &corev1.Probe{ProbeHandler: probe("/healthz"), InitialDelaySeconds: 60, PeriodSeconds: 60, TimeoutSeconds: 5, FailureThreshold: 5},
		ReadinessProbe:           &corev1.Probe{ProbeHandler: probe("/readyz"), PeriodSeconds: 10, TimeoutSeconds: 5},
		Resources:                requests("60Mi"),
		SecurityContext:          restricted(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		VolumeMounts:             []corev1.VolumeMount{kubeconfigMount, credentialsMount, tokenMount},
	}
}

func environment(plane *hosted.Plane, proxy httpproxy.Config) []corev1.EnvVar {
	env := []corev1.EnvVar{
		{Name: "KUBECONFIG", Value: kubeconfig},
		{Name: "SYSTEM_NAMESPACE", Value: plane.Namespace},
		{Name: "CLUSTER_NAME", Value: plane.Spec.InfraID},
		// Without one Karpenter would ask EKS. It goes only into user data that Karpenter writes itself.
		{Name: "CLUSTER_ENDPOINT", Value: "https://unused.invalid"},
		{Name: "AWS_REGION", Value: plane.Region()},
		{Name: "AWS_SHARED_CREDENTIALS_FILE", Value: credentialsMount.MountPath + "/credentials"},
		{Name: "AWS_SDK_LOAD_CONFIG", Value: "true"},
		{Name: "DISABLE_WEBHOOK", Value: "true"},
		{Name: "DISABLE_LEADER_ELECTION", Value: "true"},
		{Name: "FEATURE_GATES", Value: "Drift=true"},
		{Name: "HEALTH_PROBE_PORT", Value: "8081"},
	}
	if proxy.HTTPProxy != "" || proxy.HTTPSProxy != "" {
		env = append(env,
			corev1.EnvVar{Name: "HTTP_PROXY", Value: proxy.HTTPProxy},
			corev1.EnvVar{Name: "HTTPS_PROXY", Value: proxy.HTTPSProxy},
			corev1.EnvVar{Name: "NO_PROXY", Value: strings.TrimPrefix(proxy.NoProxy+",kube-apiserver", ",")})
	}
	for i := range env {
		// To the kubelet, $ starts a reference to another variable.
		env[i].Value = strings.ReplaceAll(env[i].Value, "$", "$$")
	}
	return slices.DeleteFunc(env, func(variable corev1.EnvVar) bool { return variable.Value == "" })
}

// prober also waits for Karpenter's kinds. One that is missing as Karpenter starts gets no index,
// and until its next start Karpenter then terminates no node.
func prober(plane *hosted.Plane, image string) corev1.Container {
	container := hcp.AvailabilityProber(image, plane.Spec.Platform.Type)
	container.Args = []string{"--kubeconfig=" + kubeconfig}
	for _, kind := range []schema.GroupVersionKind{
		hosted.CoreAPI.WithKind("NodeClaim"), hosted.CoreAPI.WithKind("NodePool"), hosted.AWSAPI.WithKind("EC2NodeClass"),
	} {
		container.Args = append(container.Args, "--required-api="+strings.Join([]string{kind.Group, kind.Version, kind.Kind}, ","))
	}
	container.SecurityContext, container.VolumeMounts = restricted(), []corev1.VolumeMount{kubeconfigMount}
	return container
}

// tokenMinter keeps a token for AWS in a file. As a native sidecar it holds Karpenter back until there is one.
func tokenMinter(image string) corev1.Container {
	return corev1.Container{
		Name:            "token-minter",
		Image:           image,
		ImagePullPolicy: corev1.PullIfNotPresent,
		Command:         []string{hcp.ControlPlaneOperatorCommand, "token-minter"},
		Args: []string{
			"--service-account-namespace=" + AccountNamespace, "--service-account-name=" + AccountName, "--token-file=" + tokenFile, "--kubeconfig=" + kubeconfig,
		},
		RestartPolicy: new(corev1.ContainerRestartPolicyAlways),
		StartupProbe: &corev1.Probe{
			Exec: &corev1.ExecAction{Command: []string{"cat", tokenFile}}, PeriodSeconds: 2, FailureThreshold: 50,
		},
		Resources:                requests("30Mi"),
		SecurityContext:          restricted(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		VolumeMounts:             []corev1.VolumeMount{kubeconfigMount, tokenMount},
	}
}

func requests(memory string) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse(memory),
	}}
}

// restricted leaves the user to the management cluster, which on OpenShift assigns one.
func restricted() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}
