package scheduler

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const (
	// KubeconfigSecretName is HyperShift's Secret with the kubeconfig of user system:kube-scheduler.
	KubeconfigSecretName = "kube-scheduler-kubeconfig"
	// KubeconfigKey is the kubeconfig's key in that Secret.
	KubeconfigKey = "kubeconfig"
	// ServingSecretName is HyperShift's Secret with the scheduler's certificate, from 4.23 on.
	ServingSecretName = "scheduler-server"

	// ConfigHashAnnotation restarts the pods when the configuration file changes.
	ConfigHashAnnotation = "hypershift.openshift.io/scheduler-config-hash"
	// SecretsHashAnnotation restarts the pods when a mounted Secret changes.
	SecretsHashAnnotation = "scheduler.nodeworks.io/secrets-hash"

	configDir      = "/etc/kubernetes/config"
	kubeconfigDir  = "/etc/kubernetes/kubeconfig"
	servingCertDir = "/etc/kubernetes/certs"
	selfSignedDir  = "/var/run/kubernetes"
)

// addVolumes gives the pod's one container its files.
func addVolumes(pod *corev1.PodSpec, in DeploymentInput) {
	mount := func(name, dir string, source corev1.VolumeSource) {
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: dir})
	}
	secret := func(name string) corev1.VolumeSource {
		return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name, DefaultMode: new(int32(0o640))}}
	}
	mount("scheduler-config", configDir, corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
		Name: in.SchedulerConfig.Name, DefaultMode: new(int32(0o644)),
	}})
	if in.ServingCert != nil {
		mount("serving-cert", servingCertDir, secret(in.ServingCert.Name))
	} else {
		mount("cert-work", selfSignedDir, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	}
	mount("kubeconfig", kubeconfigDir, secret(KubeconfigSecretName))
	mount("tmp-dir", "/tmp", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
}

// contentHashes follow what is mounted, not resource versions, so that a new label restarts nothing.
func contentHashes(in DeploymentInput) map[string]string {
	hashes := map[string]string{ConfigHashAnnotation: hash([]byte(in.SchedulerConfig.Data[KubeSchedulerConfigKey]))}
	var files []byte
	for _, secret := range []*corev1.Secret{in.Kubeconfig, in.ServingCert} {
		if secret == nil {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
			files = append(files, key+"="+hash(secret.Data[key])+"\n"...)
		}
	}
	if len(files) > 0 {
		hashes[SecretsHashAnnotation] = hash(files)
	}
	return hashes
}

func hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:8])
}
