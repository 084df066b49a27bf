// Package ledger reconciles a node's NodeResourceTopology with the pods that are bound to it. The
// report always lags: it misses pods that have just come, and counts pods that have just gone.
// A Ledger says, for the admission model, what is taken for sure, what may be, and what is on its way.
//
// It needs no history, so a new Ledger is safe at once. One that has watched a pod arrive
// knows in addition what that pod's init containers left taken.
package ledger

import (
	"fmt"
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
