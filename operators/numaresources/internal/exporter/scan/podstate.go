package scan

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/slim"
)

// PodState is what the API server knows of a pod and podresources does not tell.
type PodState struct {
	UID types.UID
	// Acknowledged is set once the kubelet has reported on the pod, which it does only after admission.
	Acknowledged bool
	// Finished pods free what they hold before the kubelet admits another.
	Finished bool
	// Deleting pods may leave the kubelet at any moment.
	Deleting bool
	// MayHold is set if the spec could earn the pod exclusive resources.
	MayHold bool
}

// StateOf extracts the state of a pod.
func StateOf(pod *slim.Pod) PodState {
	return PodState{
		UID:          pod.UID,
		Acknowledged: pod.Status.StartTime != nil,
		Finished:     pod.Status.Phase == "Succeeded" || pod.Status.Phase == "Failed",
		Deleting:     pod.DeletionTimestamp != nil,
		MayHold: pod.Status.QOSClass == "Guaranteed" ||
			hasExtendedResource(pod.Spec.InitContainers) || hasExtendedResource(pod.Spec.Containers),
	}
}

func hasExtendedResource(containers []slim.Container) bool {
	for i := range containers {
		for name := range containers[i].Resources.Limits {
			if strings.Contains(name, "/") {
				return true
			}
		}
	}
	return false
}
