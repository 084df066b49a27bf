// Package nodecache keeps a ledger for every node, remembers the admission model's answers until
// a node changes, and wakes the pods that a change lets in.
package nodecache

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
)

// Cache is safe for concurrent use. All profiles of a scheduler must share one.
type Cache struct {
	lag time.Duration
	// activate puts pods back in the scheduler's active queue.
	activate func(map[string]*corev1.Pod)
	// changed holds the names of nodes to look at again, now or when a deadline passes.
	changed workqueue.TypedDelayingInterface[string]
	feeds   []cache.DoneChecker

	nodesMu sync.RWMutex
	nodes   map[string]*node

	unbound unboundPods
}

// New returns an empty cache. Lag is how long an exporter may take to show a change.
func New(lag time.Duration, activate func(map[string]*corev1.Pod)) *Cache {
	return &Cache{
		lag:      lag,
		activate: activate,
		changed:  workqueue.NewTypedDelayingQueue[string](),
		nodes:    map[string]*node{},
		unbound:  unboundPods{pods: map[types.UID]*unboundPod{}, waiting: map[admission.Shape]sets.Set[*unboundPod]{}},
	}
}

// Run wakes pods and follows deadlines until the context ends.
func (c *Cache) Run(ctx context.Context) {
	context.AfterFunc(ctx, c.changed.ShutDown)
	for {
		name, shutDown := c.changed.Get()
		if shutDown {
			return
		}
		c.revisit(name)
		c.changed.Done(name)
	}
}

// revisit runs after the ledger has taken in a change, so a pod that it wakes cannot meet the old state.
func (c *Cache) revisit(name string) {
	var fitting sets.Set[admission.Shape]
	var empty bool
	c.with(name, func(n *node) {
		if next := n.advance(time.Now()); !next.IsZero() {
			c.changed.AddAfter(name, time.Until(next))
		}
		fitting = n.unblock(c.unbound.waits)
		empty = n.empty()
	})
	if pods := c.unbound.waitingWith(fitting); len(pods) > 0 {
		c.activate(pods)
	}
	if empty {
		c.nodesMu.Lock()
		defer c.nodesMu.Unlock()
		n := c.nodes[name]
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.empty() {
			delete(c.nodes, name)
		}
	}
}

// with calls use with a node locked. It makes the node if need be.
func (c *Cache) with(name string, use func(*node)) {
	c.nodesMu.RLock()
	n := c.nodes[name]
	if n != nil {
		n.mu.Lock()
	}
	c.nodesMu.RUnlock()
	if n == nil {
		c.nodesMu.Lock()
		if n = c.nodes[name]; n == nil {
			n = newNode(c.lag)
			c.nodes[name] = n
		}
		n.mu.Lock()
		c.nodesMu.Unlock()
	}
	defer n.mu.Unlock()
	use(n)
}

// update lets change edit a node. It reports whether answers may differ now.
func (c *Cache) update(name string, change func(*node) bool) {
	c.with(name, func(n *node) {
		if change(n) {
			n.view = nil
			c.changed.Add(name)
		}
	})
}

// Request is a pod to find a node for.
type Request struct {
	Pod  *corev1.Pod
	Asks *admission.Pod
}

// Begin notes that a pod is being scheduled. From now until it is reserved, bound or deleted, it is
// activated whenever a node that turned away a pod like it would take one.
// Begin returns the node that the pod last preempted on, if any.
func (c *Cache) Begin(r Request) (nominated string) { return c.unbound.begin(r) }

// Ask returns a node's answer to a pod. It is shared, and must not be changed.
func (c *Cache) Ask(name string, r Request, whatIf ledger.WhatIf) (answer *ledger.Answer) {
	c.with(name, func(n *node) { answer = n.ask(r, whatIf) })
	return answer
}

// Model returns the node as the admission model sees it; nil if it has no usable topology.
func (c *Cache) Model(name string) (model *admission.Node) {
	c.with(name, func(n *node) { model = n.current().model })
	return model
}

// Departed returns the pods that a node's report has yet to let go of: those that are gone, or not among the present.
func (c *Cache) Departed(name string, present sets.Set[types.UID]) (departed sets.Set[types.UID]) {
	c.with(name, func(n *node) { departed = n.ledger.Departed(present) })
	return departed
}

// Staying returns the pods that a node's answers take to keep their zones.
func (c *Cache) Staying(name string) (staying sets.Set[types.UID]) {
	c.with(name, func(n *node) { staying = n.ledger.Staying() })
	return staying
}

// Reserve counts a pod against a node if it still fits there.
func (c *Cache) Reserve(name string, r Request) (answer *ledger.Answer) {
	c.update(name, func(n *node) bool {
		if answer = n.ask(r, ledger.WhatIf{}); answer.Fits() {
			c.unbound.reserve(r, name)
			n.ledger.Reserve(r.Pod, r.Asks)
		}
		return answer.Fits()
	})
	return answer
}

// Unreserve undoes Reserve for a pod that could not be bound.
func (c *Cache) Unreserve(uid types.UID) {
	if name := c.unbound.forget(uid); name != "" {
		c.update(name, func(n *node) bool {
			n.ledger.Unreserve(uid, time.Now())
			return true
		})
	}
}
