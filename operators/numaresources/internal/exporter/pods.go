package exporter

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	podresourcesv1 "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/scan"
)

type podStates = map[types.NamespacedName]scan.PodState

func listedNames(pods []*podresourcesv1.PodResources) sets.Set[types.NamespacedName] {
	names := make(sets.Set[types.NamespacedName], len(pods))
	for _, pod := range pods {
		names.Insert(scan.NameOf(pod))
	}
	return names
}

// kubeletIsBehind reports whether the kubelet has yet to act on something that the API server shows.
// Both learn of a pod by a watch, so either may be first.
func kubeletIsBehind(listed sets.Set[types.NamespacedName], states podStates) bool {
	for name := range listed {
		if _, exists := states[name]; !exists {
			return true
		}
	}
	for _, state := range states {
		if !state.Acknowledged && !state.Finished {
			return true
		}
	}
	return false
}

// rememberDeleted adds to states the last known state of pods that are still listed although their object is gone.
func rememberDeleted(listed sets.Set[types.NamespacedName], states, previous podStates) {
	for name := range listed {
		if _, exists := states[name]; exists {
			continue
		}
		if state, known := previous[name]; known {
			states[name] = state
		}
	}
}
