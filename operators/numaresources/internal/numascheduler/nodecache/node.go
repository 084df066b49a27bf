package nodecache

import (
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Answer is what a node says to a pod.
type Answer struct {
	admission.Prediction
	// Reason is empty if the pod fits.
	Reason string
}

// Fits reports whether the pod may be bound to the node.
func (a *Answer) Fits() bool { return a.Reason == "" }

// maxAnswers bounds what is remembered of a node that does not change while ever new kinds of pod pass by.
const maxAnswers = 64

type node struct {
	mu     sync.Mutex
	ledger *ledger.Ledger
	// leases are the exporters' Leases that have the node's name, by namespace.
	leases map[string]*coordinationv1.Lease
	// view is nil from a change until the next question.
	view *view
	// blocked are the kinds of pod that the node has turned away and not woken since.
	blocked map[admission.Shape]*admission.Pod
}

// A view is a node between two changes.
type view struct {
	// model is nil unless the topology is there and can be trusted.
	model   *admission.Node
	trust   trust
	answers map[admission.Shape]*Answer
	scores  map[scoreKey]int64
}

// trust says how far a node's topology goes. The values are labels of a metric.
type trust string

const (
	trustFull    trust = "full"
	trustLimited trust = "limited"
	trustStale   trust = "stale"
	trustInvalid trust = "invalid"
	trustMissing trust = "missing"
)

func newNode(lag time.Duration) *node {
	return &node{ledger: ledger.New(lag), leases: map[string]*coordinationv1.Lease{}, blocked: map[admission.Shape]*admission.Pod{}}
}

func (n *node) empty() bool { return n.ledger.Empty() && len(n.leases) == 0 && len(n.blocked) == 0 }

func (n *node) trust(now time.Time) trust {
	report, err := n.ledger.Report()
	switch {
	case err != nil:
		return trustInvalid
	case report == nil:
		return trustMissing
	case report.Liveness(n.leases[report.LeaseNamespace], now) == topology.Stale:
		return trustStale
	case !report.Extended || !report.Kubelet.OptionsKnown:
		return trustLimited
	default:
		return trustFull
	}
}

// advance applies the deadlines that have passed, and returns the next; the zero time if there is none.
func (n *node) advance(now time.Time) time.Time {
	changed, next := n.ledger.Advance(now)
	if changed || n.view != nil && n.view.trust != n.trust(now) {
		n.view = nil
	}
	for _, lease := range n.leases {
		if expiry := topology.LeaseExpiry(lease); expiry.After(now) && (next.IsZero() || expiry.Before(next)) {
			next = expiry
		}
	}
	return next
}

func (n *node) current() *view {
	if n.view == nil {
		now := time.Now()
		n.ledger.Advance(now)
		n.view = &view{trust: n.trust(now), answers: map[admission.Shape]*Answer{}, scores: map[scoreKey]int64{}}
		if n.view.trust != trustStale {
			n.view.model = n.ledger.Node(ledger.WhatIf{})
		}
	}
	return n.view
}

func (n *node) ask(r Request, whatIf ledger.WhatIf) *Answer {
	if n.ledger.Has(r.Pod.UID) {
		// An earlier try to bind this very pod here must not stand in its way.
		whatIf.Without = whatIf.Without.Clone().Insert(r.Pod.UID)
	}
	var answer *Answer
	if n.current().model != nil && len(whatIf.With)+len(whatIf.Without) > 0 {
		answer = n.answer(n.ledger.Node(whatIf), r.Asks)
	} else {
		answer = n.remembered(r.Asks)
	}
	if !answer.Fits() {
		n.blocked[r.Asks.Shape()] = r.Asks
	}
	return answer
}

func (n *node) remembered(pod *admission.Pod) *Answer {
	v := n.current()
	return remember(v.answers, pod.Shape(), func() *Answer { return n.answer(v.model, pod) })
}

func remember[K comparable, V any](known map[K]V, key K, compute func() V) V {
	value, found := known[key]
	if !found {
		if len(known) >= maxAnswers {
			clear(known)
		}
		value = compute()
		known[key] = value
	}
	return value
}

func (n *node) answer(model *admission.Node, pod *admission.Pod) *Answer {
	unknown := admission.Prediction{Verdict: admission.Uncertain}
	switch _, err := n.ledger.Report(); {
	case model != nil:
		answer := &Answer{Prediction: model.Predict(pod)}
		if answer.Refusal != nil {
			answer.Reason, answer.Refusal = answer.Refusal.String(), nil
		}
		return answer
	case err != nil && pod.Exclusive():
		return &Answer{unknown, "invalid node topology data: " + err.Error()}
	case n.ledger.Concerns(pod):
		return &Answer{unknown, "stale node topology data: the node's exporter has stopped renewing its Lease"}
	default:
		return &Answer{Prediction: admission.Prediction{Verdict: admission.Admitted}}
	}
}

// unblock returns the kinds of pod that the node has turned away, and would take now.
func (n *node) unblock(waits func(admission.Shape) bool) sets.Set[admission.Shape] {
	fitting := sets.New[admission.Shape]()
	for shape, pod := range n.blocked {
		switch {
		case !waits(shape):
			delete(n.blocked, shape)
		case n.remembered(pod).Fits():
			delete(n.blocked, shape)
			fitting.Insert(shape)
		}
	}
	return fitting
}
