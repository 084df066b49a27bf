package testenv

import (
	"context"
	"sync"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// RunManager runs an operator in the test's own process, until stop is called or the test ends.
func RunManager(t testing.TB, mgr manager.Runnable) (stop func()) {
	t.Helper()
	// The test's context would end before its clean-ups, which may still need the operator.
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			t.Errorf("running the manager: %v", err)
		}
	})
	t.Cleanup(stop)
	return stop
}
