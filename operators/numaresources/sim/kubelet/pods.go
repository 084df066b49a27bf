package kubelet

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/scan"
)

// podSet holds the node's pods in the order of their arrival.
type podSet struct {
	mutex   sync.Mutex
	entries []podEntry
}

type podEntry struct {
	pod      *corev1.Pod
	requests corev1.ResourceList
	state    scan.PodState
}

func (s *podSet) add(entry podEntry) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.entries = append(s.entries, entry)
}

func (s *podSet) finish(uid types.UID) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i := range s.entries {
		if s.entries[i].pod.UID == uid {
			s.entries[i].state.Finished = true
		}
	}
}

// remove returns the pod, or nil if it was not there.
func (s *podSet) remove(uid types.UID) *corev1.Pod {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, entry := range s.entries {
		if entry.pod.UID == uid {
			s.entries = slices.Delete(s.entries, i, i+1)
			return entry.pod
		}
	}
	return nil
}

func (s *podSet) clear() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.entries = nil
}

func (s *podSet) all() []podEntry {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.entries)
}

func (s *podSet) active() []*corev1.Pod { return s.list(false) }

func (s *podSet) list(withFinished bool) []*corev1.Pod {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	pods := make([]*corev1.Pod, 0, len(s.entries))
	for _, entry := range s.entries {
		if withFinished || !entry.state.Finished {
			pods = append(pods, entry.pod)
		}
	}
	return pods
}
