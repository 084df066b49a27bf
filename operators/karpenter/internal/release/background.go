package release

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"k8s.io/klog/v2"
	"k8s.io/utils/lru"
)

// A failed lookup is tried again after a delay that doubles between these.
const (
	firstRetry = time.Second
	lastRetry  = 2 * time.Minute
)

// Background runs lookups outside a reconciler, so that a slow registry delays no token, and keeps their answers.
type Background[V any] struct {
	ctx context.Context
	// wake asks the callers to call Get again.
	wake func()

	mu      sync.Mutex
	lookups *lru.Cache
}

type lookup[V any] struct {
	value V
	err   error
	// due is true when the next Get should try.
	due   bool
	delay time.Duration
}

// NewBackground returns lookups that end with ctx. wake is called when one has an answer, or is due to be tried again.
func NewBackground[V any](ctx context.Context, wake func()) *Background[V] {
	return &Background[V]{ctx: ctx, wake: wake, lookups: lru.New(4 * maxCached)}
}

// Get returns at once the answer for a key, or the last error, or ErrPending. It calls fetch in the
// background if a try is due, so a key that nobody asks for any more is never tried again.
func (b *Background[V]) Get(key string, fetch func(context.Context) (V, error)) (V, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	entry, _ := b.lookups.Get(key)
	known, found := entry.(*lookup[V])
	if !found {
		known = &lookup[V]{err: ErrPending, due: true}
		b.lookups.Add(key, known)
	}
	if known.due {
		known.due = false
		go b.try(known, fetch)
	}
	return known.value, known.err
}

func (b *Background[V]) try(known *lookup[V], fetch func(context.Context) (V, error)) {
	value, err := recovering(b.ctx, fetch)
	b.record(func() {
		known.value, known.err = value, err
		if err != nil {
			known.delay = min(max(2*known.delay, firstRetry), lastRetry)
			time.AfterFunc(known.delay, func() { b.record(func() { known.due = true }) })
		}
	})
}

// recovering does for a lookup what controller-runtime does for a reconciler: one registry's answer must not end the service of every cluster.
func recovering[V any](ctx context.Context, fetch func(context.Context) (V, error)) (value V, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the lookup panicked: %v", cause)
			klog.FromContext(ctx).Error(err, "Recovered from a panic", "stack", string(debug.Stack()))
		}
	}()
	return fetch(ctx)
}

func (b *Background[V]) record(change func()) {
	b.mu.Lock()
	change()
	b.mu.Unlock()
	if b.ctx.Err() == nil {
		b.wake()
	}
}
