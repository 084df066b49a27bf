package controller

import (
	"context"
	"sync/atomic"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// trigger starts passes of one controller for events that are not a cluster's. Until that
// controller runs they are dropped, since it then looks at everything anyway.
type trigger struct {
	queue atomic.Pointer[queue]
}

func (t *trigger) source() source.Source {
	return source.Func(func(_ context.Context, requests queue) error {
		t.queue.Store(&requests)
		return nil
	})
}

func (t *trigger) fire(name string) {
	if requests := t.queue.Load(); requests != nil {
		(*requests).Add(requestFor(name))
	}
}
