package nodecache

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// maxAnswers bounds what is remembered of a node that does not change while ever new kinds of pod pass by.
const maxAnswers = 64

type node struct {
	mu     sync.Mutex
	ledger *ledger.Ledger
	leases ledger.Leases
	// view is nil from a change until the next question.
	view *view
	// blocked are the kinds of pod that the node has turned away and not woken since.
	blocked map[admission.Shape]*admission.Pod
}

// A view is a node between two changes.
type view struct {
	// model is nil unless the topology is there and can be trusted.
	model   *admission.Node
	trust   ledger.Trust
	answers map[admission.Shape]*ledger.Answer
	scores  map[scoreKey]int64
}

func newNode(lag time.Duration) *node {
	return &node{ledger: ledger.New(lag), leases: ledger.Leases{}, blocked: map[admission.Shape]*admission.Pod{}}
}

func (n *node) empty() bool { return n.ledger.Empty() && len(n.leases) == 0 && len(n.blocked) == 0 }

// advance applies the deadlines that have passed, and returns the next; the zero time if there is none.
func (n *node) advance(now time.Time) time.Time {
	changed, next := n.ledger.Advance(now)
	if changed || n.view != nil && n.view.trust != n.ledger.Trust(n.leases, now) {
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
		n.view = &view{trust: n.ledger.Trust(n.leases, now), answers: map[admission.Shape]*ledger.Answer{}, scores: map[scoreKey]int64{}}
		n.view.model = n.ledger.Model(n.view.trust)
	}
	return n.view
}

func (n *node) ask(r Request, whatIf ledger.WhatIf) *ledger.Answer {
	if n.ledger.Has(r.Pod.UID) {
		// An earlier try to bind this very pod here must not stand in its way.
		whatIf.Without = whatIf.Without.Clone().Insert(r.Pod.UID)
	}
	var answer *ledger.Answer
	if n.current().model != nil && len(whatIf.With)+len(whatIf.Without) > 0 {
		answer = n.ledger.Answer(n.ledger.Node(whatIf), r.Asks)
	} else {
		answer = n.remembered(r.Asks)
	}
	if !answer.Fits() {
		n.blocked[r.Asks.Shape()] = r.Asks
	}
	return answer
}

func (n *node) remembered(pod *admission.Pod) *ledger.Answer {
	v := n.current()
	return remember(v.answers, pod.Shape(), func() *ledger.Answer { return n.ledger.Answer(v.model, pod) })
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
