package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	poolKind          = mcfgv1.GroupVersion.WithKind("MachineConfigPool")
	machineConfigKind = mcfgv1.GroupVersion.WithKind("MachineConfig")
	kubeletConfigKind = mcfgv1.GroupVersion.WithKind("KubeletConfig")
	nodeKind          = corev1.SchemeGroupVersion.WithKind("Node")
)

var retries = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.1, Steps: math.MaxInt, Cap: 5 * time.Second}

// watched is the objects of a kind, or the one with a name.
type watched struct {
	kind schema.GroupVersionKind
	name string
}

// observation is what one look at the cluster found.
type observation struct {
	// Progress has an empty Message once nothing is left to wait for.
	Progress
	// timeout, if not zero, replaces the step's from now on.
	timeout time.Duration
	// lookAgain, if not zero, is when to look again though nothing has changed.
	lookAgain time.Time
}

var finished = observation{}

func pending(format string, args ...any) observation {
	return observation{Message: fmt.Sprintf(format, args...)}
}

// pendingUntil is finished from that time on.
func pendingUntil(end time.Time, format string, args ...any) observation {
	if !time.Now().Before(end) {
		return finished
	}
	seen := pending(format, args...)
	seen.lookAgain = end
	return seen
}

// step is one thing to wait for, or to do in spite of transient errors.
type step struct {
	// timeout counts from the step's start. Zero leaves it to the context.
	timeout time.Duration
	// watches says when to look again. Each look reads afresh, so it never judges by a cache that lags another.
	watches []watched
	look    func(context.Context) (observation, error)
}

// await looks at once, and then after each event or transient error, until the step is finished or cannot be.
func await(ctx context.Context, cluster client.WithWatch, opts options, s step) error {
	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	start := time.Now()
	deadline := time.AfterFunc(cmp.Or(s.timeout, math.MaxInt64), func() { cancel(ErrTimeout) })
	defer deadline.Stop()
	changed := make(chan struct{}, 1)
	startWatching := sync.OnceFunc(func() {
		for _, objects := range s.watches {
			watchers.Go(func() { cancel(objects.follow(ctx, cluster, changed)) })
		}
	})

	last, delay := "no answer from the cluster", retries.DelayFunc()
	for {
		seen, err := s.look(ctx)
		var retry <-chan time.Time
		switch {
		case err == nil && seen.Message == "":
			return nil
		case err == nil:
			delay = retries.DelayFunc()
			if !seen.lookAgain.IsZero() {
				retry = time.After(time.Until(seen.lookAgain))
			}
		case ctx.Err() != nil:
			return fmt.Errorf("%w; last seen: %s", context.Cause(ctx), last)
		case isTransient(err):
			seen, retry = pending("trying again after: %v", err), time.After(delay())
		default:
			return err
		}
		if seen.timeout > 0 {
			deadline.Reset(time.Until(start.Add(seen.timeout)))
		}
		if seen.Message != last {
			last = seen.Message
			opts.progress(seen.Progress)
		}
		startWatching()
		select {
		case <-changed:
		case <-retry:
		case <-ctx.Done():
			return fmt.Errorf("%w; last seen: %s", context.Cause(ctx), last)
		}
	}
}

// persist calls do until it has no transient error.
func persist(ctx context.Context, opts options, do func(context.Context) error) error {
	return await(ctx, nil, opts, step{timeout: opts.startTimeout, look: func(ctx context.Context) (observation, error) {
		return finished, do(ctx)
	}})
}

// follow signals every change, and each time it may have missed one, until ctx ends or it is refused for good.
func (w watched) follow(ctx context.Context, cluster client.WithWatch, changed chan<- struct{}) error {
	signal := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	var selection []client.ListOption
	if w.name != "" {
		selection = append(selection, client.MatchingFields{"metadata.name": w.name})
	}
	delay := retries.DelayFunc()
	for {
		events, err := cluster.Watch(ctx, metadataList(w.kind), selection...)
		if err != nil && !isTransient(err) && ctx.Err() == nil {
			return fmt.Errorf("watching each %s: %w", w.kind.Kind, err)
		}
		signal()
		if err == nil {
			// The stream ends with ctx.
			for range events.ResultChan() {
				signal()
			}
			events.Stop()
		}
		select {
		case <-time.After(delay()):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func metadataList(kind schema.GroupVersionKind) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// get reads a cluster-scoped object.
func get(ctx context.Context, cluster client.Reader, kind schema.GroupVersionKind, name string, into client.Object) error {
	if name == "" {
		return errors.New("reading a " + kind.Kind + ": the name is empty")
	}
	if err := cluster.Get(ctx, client.ObjectKey{Name: name}, into); err != nil {
		return fmt.Errorf("reading %s %s: %w", kind.Kind, name, err)
	}
	return nil
}
