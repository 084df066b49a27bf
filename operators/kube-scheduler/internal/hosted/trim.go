package hosted

import (
	"crypto/sha256"
	"fmt"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// digestedSecret marks a Secret whose values have been replaced, since a cache may trim an object twice.
const digestedSecret corev1.SecretType = "scheduler.nodeworks.io/digests"

// Trim makes an object small enough to cache for hundreds of clusters. It drops from HyperShift's
// objects what Render does not read. Ours stay whole, to be compared with what is rendered.
func Trim(item any) (any, error) {
	switch object := item.(type) {
	case *hyperv1.HostedControlPlane:
		object.ManagedFields, object.Status = nil, hyperv1.HostedControlPlaneStatus{}
		object.Spec.Platform = hyperv1.PlatformSpec{Type: object.Spec.Platform.Type}
		object.Spec.Services, object.Spec.ImageContentSources = nil, nil
		delete(object.Annotations, corev1.LastAppliedConfigAnnotation)
	case *corev1.Secret:
		digest(object)
	case *corev1.ConfigMap:
		if gates, ok := object.Data[featureGatesKey]; ok && object.Name == FeatureGatesConfigMap {
			object.ObjectMeta, object.Data = operator.Identity(object.ObjectMeta), map[string]string{featureGatesKey: shared(gates)}
		}
	case *appsv1.Deployment:
		pod := &object.Spec.Template.Spec
		for i := range pod.Containers {
			pod.Containers[i].Args = shared(pod.Containers[i].Args)
		}
		if object.Name == scheduler.ComponentName {
			object.ObjectMeta, object.Status.Conditions = operator.Identity(object.ObjectMeta), nil
			object.Spec = appsv1.DeploymentSpec{Replicas: object.Spec.Replicas, Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
				SecurityContext: pod.SecurityContext, InitContainers: essentials(pod.InitContainers), Containers: essentials(pod.Containers),
			}}}
		}
	}
	return item, nil
}

// digest keeps of a Secret only which keys are set and whether they changed, so no credential stays in memory.
func digest(secret *corev1.Secret) {
	if secret.Type == digestedSecret {
		return
	}
	secret.ObjectMeta, secret.Type = operator.Identity(secret.ObjectMeta), digestedSecret
	for key, value := range secret.Data {
		if len(value) > 0 {
			sum := sha256.Sum256(value)
			secret.Data[key] = sum[:]
		}
	}
}

func essentials(containers []corev1.Container) []corev1.Container {
	for i, c := range containers {
		containers[i] = corev1.Container{Name: c.Name, Image: c.Image, Args: c.Args, LivenessProbe: c.LivenessProbe}
	}
	return containers
}

// copies holds one of each list of gates lately seen. They are most of a Deployment's size, and the
// same for all clusters of a release. Sharing is safe because a cache hands out only deep copies.
var copies = lru.New(128)

func shared[T string | []string](value T) T {
	key := sha256.Sum256(fmt.Appendf(nil, "%q", value))
	if known, ok := copies.Get(key); ok {
		return known.(T)
	}
	copies.Add(key, value)
	return value
}
