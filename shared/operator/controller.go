package operator

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	firstRetryDelay = 10 * time.Millisecond
	// maxRetryDelay bounds how long work waits once an outage is over. Every event during one is a failure that
	// doubles the delay, so twenty of them would reach controller-runtime's own limit of 17 minutes.
	maxRetryDelay = 30 * time.Second
)

// NewController begins a controller that works on several objects at once.
func NewController(mgr manager.Manager, name string, workers int) *builder.Builder {
	return builder.ControllerManagedBy(mgr).Named(name).WithOptions(controllerOptions(workers)) //nolint:forbidigo // This is the one place.
}

func controllerOptions(workers int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetryDelay, maxRetryDelay),
		SkipNameValidation:      new(true), // a process may have several managers
	}
}
