// Package ledger reconciles a node's NodeResourceTopology with the pods that are bound to it. The
// report always lags: it misses pods that have just come, and counts pods that have just gone.
// A Ledger says, for the admission model, what is taken for sure, what may be, and what is on its way.
//
// It needs no history, so a new Ledger is safe at once. One that has watched a pod arrive
// knows in addition what that pod's init containers left taken.
package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// DefaultLag is how long a running exporter is allowed to take to show a change.
const DefaultLag = 5 * time.Second

// Ledger is the account of one node. It is not safe for concurrent use, but the Nodes that it returns are.
type Ledger struct {
	lag    time.Duration
	status *corev1.NodeStatus

	// report is nil if there is none, or if it cannot be used; then problem says why.
	report  *topology.Node
	written time.Time
	machine *admission.Machine
	problem error

	pods map[types.UID]*account
	// opened counts the accounts that have ever been opened.
	opened int
	// split are the zones that may have been broken out of a memory group.
	split topology.ZoneSet
	// spanned is set if a report that has only sums may hide a memory group.
	spanned bool
	// matched is set while the accounts have been compared with the report as it is.
	matched bool
	// strangers and namesakes are as in the pairing of the report with the accounts.
	strangers []*topology.Pod
	namesakes sets.Set[*account]
}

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

// New returns an empty ledger for an exporter that shows each change within lag.
func New(lag time.Duration) *Ledger {
	return &Ledger{lag: lag, pods: map[types.UID]*account{}}
}

// Snapshot returns the ledger of a node from its objects as they are now. The Node may be nil.
func Snapshot(nrt *nrtv1alpha2.NodeResourceTopology, node *corev1.Node, pods []*corev1.Pod, now time.Time) *Ledger {
	l := New(DefaultLag)
	if node != nil {
		l.SetStatus(&node.Status)
	}
	for _, pod := range pods {
		if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			l.SetPod(pod)
		}
	}
	l.SetTopology(nrt, now)
	l.Advance(now)
	return l
}

// Report returns the node's topology. It is nil if there is none, or if it is invalid; then the error says how.
func (l *Ledger) Report() (*topology.Node, error) { return l.report, l.problem }

// Empty reports whether the ledger knows of nothing.
func (l *Ledger) Empty() bool {
	return l.report == nil && l.problem == nil && l.status == nil && len(l.pods) == 0
}

// SetTopology takes in the node's NodeResourceTopology; nil if it has none.
func (l *Ledger) SetTopology(nrt *nrtv1alpha2.NodeResourceTopology, now time.Time) {
	if nrt == nil {
		l.setReport(nil)
		return
	}
	report, err := topology.Decode(nrt)
	if err != nil {
		l.setReport(nil)
		l.problem = err
		return
	}
	l.match()
	for _, a := range l.pods {
		a.unseen = false
	}
	l.setReport(report)
	l.written = time.Time{}
	for _, write := range nrt.ManagedFields {
		if write.Time != nil && write.Time.After(l.written) {
			l.written = write.Time.Time
		}
	}
	if l.written.IsZero() {
		l.written = now
	}
}

// SetStatus takes in the Node's status, which tells of unhealthy devices and the kubelet's version; nil if the Node is gone.
func (l *Ledger) SetStatus(status *corev1.NodeStatus) {
	l.status = nil
	if status != nil {
		l.status = &corev1.NodeStatus{Capacity: status.Capacity, Allocatable: status.Allocatable}
		l.status.NodeInfo.KubeletVersion = status.NodeInfo.KubeletVersion
	}
	if l.report != nil {
		l.setReport(l.report)
	}
}

func (l *Ledger) setReport(report *topology.Node) {
	var machine *admission.Machine
	l.problem = nil
	if report != nil {
		var err error
		if machine, err = admission.NewMachine(report, l.status); err != nil {
			report, l.problem = nil, fmt.Errorf("reading NodeResourceTopology %s: %w", report.Name, err)
		}
	}
	continues := machine != nil && machine.Equal(l.machine) && report.Extended == l.report.Extended
	if continues && report.Extended {
		l.learn(report)
	} else if !continues {
		l.split = everyZone
		for _, a := range l.pods {
			a.leftover, a.listing, a.listed = nil, nil, false
		}
	}
	l.report, l.machine, l.matched = report, machine, false
}

const everyZone = ^topology.ZoneSet(0)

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

// WhatIf changes a node in thought.
type WhatIf struct {
	// Without are pods that have left, and have let go of all they held.
	Without sets.Set[types.UID]
	// With are pods that arrive after all others.
	With []*admission.Pod
}

// Node returns what the admission model needs to know of the node. It is nil if there is no valid report.
func (l *Ledger) Node(whatIf WhatIf) *admission.Node {
	if l.report == nil {
		return nil
	}
	l.match()
	var accounts []*account
	for _, a := range l.accounts() {
		if l.machine.Concerns(a.pod) || a.listed {
			accounts = append(accounts, a)
		}
	}
	var load admission.Load
	if l.report.Extended {
		load = l.listedLoad(accounts, whatIf.Without, nil)
	} else {
		load = l.summedLoad(accounts, whatIf.Without)
	}
	for _, pod := range whatIf.With {
		load.Arriving = append(load.Arriving, admission.Arrival{Pod: pod})
	}
	return l.machine.Node(load)
}

// Concerns reports whether the node's kubelet would give the pod anything of its own, as far as is known.
func (l *Ledger) Concerns(pod *admission.Pod) bool {
	return l.machine != nil && l.machine.Concerns(pod)
}

// Departed returns the pods that still count against the node though they are gone, or are not among those present.
func (l *Ledger) Departed(present sets.Set[types.UID]) sets.Set[types.UID] {
	departed := sets.New[types.UID]()
	for uid, a := range l.pods {
		if l.Concerns(a.pod) && (!a.gone.IsZero() || !present.Has(uid)) {
			departed.Insert(uid)
		}
	}
	return departed
}

// Unreported returns the pods that hold a reservation: they are bound or being bound, and no report has counted them.
func (l *Ledger) Unreported() []types.NamespacedName {
	l.match()
	var names []types.NamespacedName
	for _, a := range l.accounts() {
		if !a.counted && l.Concerns(a.pod) {
			names = append(names, a.name)
		}
	}
	return names
}

func (l *Ledger) accounts() []*account {
	return slices.SortedFunc(maps.Values(l.pods), func(a, b *account) int { return cmp.Compare(a.order, b.order) })
}

func (l *Ledger) match() {
	switch {
	case l.matched:
	case l.report == nil:
		l.strangers, l.namesakes = nil, nil
		for _, a := range l.pods {
			a.listed = false
		}
	case l.report.Extended:
		l.matchListing()
	default:
		l.matchFingerprint()
		l.noteSpans()
	}
	l.matched = true
}
