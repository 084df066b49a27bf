package nodecache

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
)

// unboundPods are the pods that the scheduler has tried, and has not yet seen bound or deleted.
type unboundPods struct {
	mu   sync.Mutex
	pods map[types.UID]*unboundPod
	// waiting has those with no reservation.
	waiting map[admission.Shape]sets.Set[*unboundPod]
}

type unboundPod struct {
	Request
	// nominated outlasts the pod's status.nominatedNodeName, which the scheduler clears when preemption finds nothing to do.
	nominated string
	reserved  string
}

func (u *unboundPods) begin(r Request) (nominated string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	p := u.remove(r.Pod.UID)
	p.Request = r
	if name := r.Pod.Status.NominatedNodeName; name != "" {
		p.nominated = name
	}
	u.pods[r.Pod.UID] = p
	if shape := r.Asks.Shape(); u.waiting[shape] == nil {
		u.waiting[shape] = sets.New(p)
	} else {
		u.waiting[shape].Insert(p)
	}
	return p.nominated
}

func (u *unboundPods) reserve(r Request, node string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.remove(r.Pod.UID)
	u.pods[r.Pod.UID] = &unboundPod{Request: r, reserved: node}
}

// forget returns the node that the pod was reserved on, if any.
func (u *unboundPods) forget(uid types.UID) (reserved string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.remove(uid).reserved
}

// remove returns a blank entry for an unknown pod.
func (u *unboundPods) remove(uid types.UID) *unboundPod {
	p := u.pods[uid]
	if p == nil {
		return &unboundPod{}
	}
	delete(u.pods, uid)
	if shape := p.Asks.Shape(); u.waiting[shape].Delete(p).Len() == 0 {
		delete(u.waiting, shape)
	}
	return p
}

func (u *unboundPods) waits(shape admission.Shape) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return len(u.waiting[shape]) > 0
}

func (u *unboundPods) waitingWith(shapes sets.Set[admission.Shape]) map[string]*corev1.Pod {
	u.mu.Lock()
	defer u.mu.Unlock()
	pods := map[string]*corev1.Pod{}
	for shape := range shapes {
		for p := range u.waiting[shape] {
			pods[string(p.Pod.UID)] = p.Pod
		}
	}
	return pods
}
