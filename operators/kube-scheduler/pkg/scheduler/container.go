package scheduler

import (
	"fmt"
	"path"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

const (
	// Port serves the scheduler's probes and metrics over HTTPS.
	Port = 10259
	// PortName is the container's name for Port.
	PortName = "client"
	// FeatureGatesFlag starts each argument that sets gates.
	FeatureGatesFlag = "--feature-gates="
)

var gatePattern = regexp.MustCompile(`^[A-Za-z0-9.-]+=(true|false)$`)

// SetProbes points the probes at two of the scheduler's endpoints. Releases from 4.18 on serve /livez and /readyz.
func (c *DeploymentConfig) SetProbes(livenessPath, readinessPath string) {
	get := func(path string) corev1.ProbeHandler {
		return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Scheme: corev1.URISchemeHTTPS, Port: intstr.FromInt32(Port), Path: path}}
	}
	c.LivenessProbe = &corev1.Probe{
		ProbeHandler: get(livenessPath), InitialDelaySeconds: 60, PeriodSeconds: 60, TimeoutSeconds: 5, SuccessThreshold: 1, FailureThreshold: 5,
	}
	c.ReadinessProbe = &corev1.Probe{ProbeHandler: get(readinessPath), PeriodSeconds: 10, TimeoutSeconds: 5, SuccessThreshold: 1, FailureThreshold: 3}
}

func schedulerContainer(in DeploymentInput) (corev1.Container, error) {
	command := []string{"hyperkube", ComponentName}
	if in.PlainImage {
		command, in.FeatureGates = []string{ComponentName}, nil
	}
	args, err := schedulerArgs(in)
	return corev1.Container{
		Name:                     ComponentName,
		Image:                    in.Image,
		ImagePullPolicy:          corev1.PullIfNotPresent,
		Command:                  command,
		Args:                     args,
		Ports:                    []corev1.ContainerPort{{Name: PortName, ContainerPort: Port, Protocol: corev1.ProtocolTCP}},
		Resources:                *in.Config.Resources.DeepCopy(),
		LivenessProbe:            in.Config.LivenessProbe.DeepCopy(),
		ReadinessProbe:           in.Config.ReadinessProbe.DeepCopy(),
		SecurityContext:          restricted(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}, err
}

func schedulerArgs(in DeploymentInput) ([]string, error) {
	args := []string{"--config=" + path.Join(configDir, KubeSchedulerConfigKey)}
	if in.ServingCert != nil {
		args = append(args,
			"--tls-cert-file="+path.Join(servingCertDir, corev1.TLSCertKey),
			"--tls-private-key-file="+path.Join(servingCertDir, corev1.TLSPrivateKeyKey))
	} else {
		args = append(args, "--cert-dir="+selfSignedDir)
	}
	kubeconfig := path.Join(kubeconfigDir, KubeconfigKey)
	args = append(args,
		fmt.Sprintf("--secure-port=%d", Port),
		"--authentication-kubeconfig="+kubeconfig,
		"--authorization-kubeconfig="+kubeconfig,
		fmt.Sprintf("-v=%d", ptr.Deref(in.LogLevel, 2)))

	tls, err := tlsFlags(in.MinTLSVersion, in.CipherSuites)
	if err != nil {
		return nil, err
	}
	args = append(args, tls...)
	for _, gate := range in.FeatureGates {
		if !gatePattern.MatchString(gate) {
			return nil, fmt.Errorf("feature gate %q is not of the form Name=true or Name=false", gate)
		}
		args = append(args, FeatureGatesFlag+gate)
	}
	return args, nil
}

// restricted is a container's part of the restricted pod security standard, with a read-only root.
func restricted() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
}
