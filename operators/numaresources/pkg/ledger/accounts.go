package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// An account is what is known of one pod.
type account struct {
	name types.NamespacedName
	uid  types.UID
	pod  *admission.Pod
	// order is the place among the node's pods in which this one became known.
	order int
	// outlived is the order of the newest pod when this one left.
	outlived int

	bound, running, terminating bool
	// started is when the kubelet took the pod on; gone, when it ended or was deleted.
	started, gone time.Time

	// counted is set once a report has included the pod; released, once a later fingerprint has left it out.
	counted, released bool
	// missed is set if the pod had been admitted when it became known. The node may then have held pods that are long gone.
	missed bool
	// unseen is set while the report is known to be older than the pod.
	unseen bool
	// listing is the pod's entry in the last report that had one; listed says whether that is the current report.
	listing  *topology.Pod
	listed   bool
	leftover *admission.Leftover
}

func (a *account) leaving() bool { return a.terminating || !a.gone.IsZero() }

// Reserve opens the account of a pod that is about to be bound to the node.
func (l *Ledger) Reserve(pod *corev1.Pod, asks *admission.Pod) {
	l.open(pod, asks).unseen = true
}

func (l *Ledger) open(pod *corev1.Pod, asks *admission.Pod) *account {
	l.opened++
	a := &account{name: types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, uid: pod.UID, pod: asks, order: l.opened}
	l.pods[pod.UID], l.matched = a, false
	return a
}

// Unreserve is for a pod whose binding failed. Only the reply may have been lost, so the pod is allowed for a while longer.
func (l *Ledger) Unreserve(uid types.UID, now time.Time) {
	if a := l.pods[uid]; a != nil && !a.bound {
		l.RemovePod(uid, now)
	}
}

// SetPod takes in a pod that is bound to the node and has not ended. It reports whether that can change a prediction.
func (l *Ledger) SetPod(pod *corev1.Pod) bool {
	a := l.pods[pod.UID]
	if a == nil {
		a = l.open(pod, admission.NewPod(pod))
		a.missed = pod.Status.StartTime != nil
	}
	before := *a
	a.bound, a.gone = true, time.Time{}
	a.terminating = pod.DeletionTimestamp != nil
	a.running = pod.Status.Phase == corev1.PodRunning
	if pod.Status.StartTime != nil {
		a.started = pod.Status.StartTime.Time
	}
	if *a == before {
		return false
	}
	l.matched = false
	return a.pod.Exclusive() || l.report != nil && !l.report.Extended
}

// RemovePod takes in that a pod has ended or was deleted.
func (l *Ledger) RemovePod(uid types.UID, now time.Time) {
	if a := l.pods[uid]; a != nil && a.gone.IsZero() {
		a.gone, a.outlived, l.matched = now, l.opened, false
	}
}

// Has reports whether the ledger keeps an account for a pod.
func (l *Ledger) Has(uid types.UID) bool { return l.pods[uid] != nil }

// Advance closes what time alone settles. It returns when to call it again; the zero time if only a change can matter.
func (l *Ledger) Advance(now time.Time) (changed bool, next time.Time) {
	due := func(at time.Time) bool {
		if at.After(now) && (next.IsZero() || at.Before(next)) {
			next = at
		}
		return !at.After(now)
	}
	if l.report != nil && !l.report.Extended {
		changed = l.advanceByTime(due)
		l.match()
		return changed, next
	}
	l.match()
	for _, a := range l.pods {
		switch {
		case a.gone.IsZero() || a.listed || l.namesakes.Has(a):
		case a.counted || !l.Concerns(a.pod):
			l.close(a)
		case due(a.gone.Add(l.lag)) && !l.steered(a):
			l.split |= l.Node(WhatIf{}).Split()
			l.close(a)
			changed = true
		}
	}
	return changed, next
}

// steered reports whether a pod that has gone unreported may have sent another, still unreported, to a different zone.
func (l *Ledger) steered(gone *account) bool {
	for _, a := range l.pods {
		if a.order <= gone.outlived && !a.counted && a.gone.IsZero() && l.Concerns(a.pod) {
			return true
		}
	}
	return false
}

func (l *Ledger) close(a *account) {
	delete(l.pods, a.uid)
	l.matched = false
}

func (l *Ledger) accounts() []*account {
	return slices.SortedFunc(maps.Values(l.pods), func(a, b *account) int { return cmp.Compare(a.order, b.order) })
}
