package plugin

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// createReal stores a pod with what a running service has: a sidecar, settings, volumes, probes and the kubelet's status.
func createReal(ctx context.Context, c client.Client, pod *corev1.Pod) error {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(pod.Name)))
	pod.Labels = map[string]string{"app.kubernetes.io/name": "service", "app.kubernetes.io/instance": pod.Name, "pod-template-hash": digest[:10]}
	pod.Annotations = map[string]string{
		"checksum/config": digest, "openshift.io/scc": "restricted-v2",
		"k8s.v1.cni.cncf.io/network-status": `[{"name":"ovn-kubernetes","interface":"eth0","ips":["10.128.2.17"],"mac":"0a:58:0a:80:02:11","default":true,"dns":{}}]`,
	}
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "service-" + digest[:10], UID: uuid.NewUUID(), Controller: new(true)}}
	small := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("64Mi")}
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "proxy", Resources: corev1.ResourceRequirements{Requests: small, Limits: small}})
	for _, name := range []string{"config", "certificates", "data"} {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, Secret: &corev1.SecretVolumeSource{SecretName: name + "-" + digest[:10]}})
	}
	image := "registry.example.com/team/service@sha256:" + digest
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		container.Image, container.Args = image, []string{"--config=/etc/config/service.yaml", "--log-level=info"}
		container.Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: int32(8080 + i)}}
		container.ReadinessProbe = &corev1.Probe{HTTPGet: &corev1.HTTPGetAction{Path: "/readyz", Port: intstr.FromString("http")}}
		container.LivenessProbe = container.ReadinessProbe
		for setting := range 10 {
			container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("SERVICE_SETTING_", setting), Value: digest[setting : setting+24]})
		}
		for _, volume := range pod.Spec.Volumes {
			container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: volume.Name, MountPath: "/etc/" + volume.Name})
		}
	}
	if err := c.Create(ctx, pod); err != nil {
		return err
	}
	now := metav1.Now()
	pod.Status.Phase, pod.Status.StartTime, pod.Status.PodIP, pod.Status.HostIP = corev1.PodRunning, &now, "10.128.2.17", "10.0.1.5"
	for _, kind := range []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled} {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: image, ImageID: image, ContainerID: "cri-o://" + digest, Ready: true, Started: new(true),
			State:              corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
			AllocatedResources: container.Resources.Requests, Resources: &container.Resources,
		})
	}
	return c.Status().Update(ctx, pod, client.FieldOwner("kubelet"))
}
