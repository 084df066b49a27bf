package explain

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// This file does to a manifest's pod what controllers and the API server would, as far as scheduling goes.

// barePod drops the node of a pod that was dumped from a cluster: a scheduler chose it, not the author.
func barePod(pod *corev1.Pod) corev1.PodSpec {
	spec := pod.Spec
	if pod.UID != "" {
		spec.NodeName = ""
	}
	return spec
}

func replicatedPod(controller *corev1.ReplicationController) corev1.PodSpec {
	if controller.Spec.Template == nil {
		return corev1.PodSpec{}
	}
	return controller.Spec.Template.Spec
}

func statefulPod(set *appsv1.StatefulSet) corev1.PodSpec {
	spec := set.Spec.Template.Spec
	for _, claim := range set.Spec.VolumeClaimTemplates {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: source})
	}
	return spec
}

func daemonPod(set *appsv1.DaemonSet) corev1.PodSpec {
	spec := set.Spec.Template.Spec
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule,
		corev1.TaintNodeUnschedulable, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure)
	if spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return spec
}

// validate refuses the mistakes that would make the answer one for a pod that cannot exist.
func validate(spec *corev1.PodSpec) error {
	if len(spec.Containers) == 0 {
		return errors.New("its pod has no containers")
	}
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		requests, limits := c.Resources.Requests, c.Resources.Limits
		for _, name := range slices.Sorted(maps.Keys(withFallback(requests, limits))) {
			request := requests[name]
			limit, limited := limits[name]
			var problem string
			switch {
			case request.Sign() < 0 || limit.Sign() < 0:
				problem = "is negative"
			case limited && request.Cmp(limit) > 0:
				problem = fmt.Sprintf("has a request of %s, above its limit of %s", &request, &limit)
			case !limited && !overcommittable(name):
				problem = "needs a limit"
			default:
				continue
			}
			return fmt.Errorf("container %q: %s %s", c.Name, name, problem)
		}
	}
	return nil
}

func overcommittable(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage
}

// defaultRequests takes missing requests from limits. Those of the pod as a whole come from its containers first.
func defaultRequests(pod *corev1.Pod) {
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			resources := &containers[i].Resources
			resources.Requests = withFallback(resources.Requests, resources.Limits)
		}
	}
	if resourcehelper.IsPodLevelResourcesSet(pod) {
		summed := resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{})
		maps.DeleteFunc(summed, func(name corev1.ResourceName, _ resource.Quantity) bool {
			return name != corev1.ResourceCPU && name != corev1.ResourceMemory
		})
		whole := pod.Spec.Resources
		whole.Requests = withFallback(withFallback(whole.Requests, summed), whole.Limits)
	}
}

func withFallback(given, fallback corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	maps.Copy(merged, fallback)
	maps.Copy(merged, given)
	return merged
}
