package exporter

import (
	"context"
	"errors"
	"math"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/klog/v2"
)

const (
	// While the kubelet is behind an event, or a pass fails, scans repeat quickly at first and then more slowly.
	firstRepeat = 20 * time.Millisecond
	lastRepoll  = 500 * time.Millisecond
	lastRetry   = 10 * time.Second
	// repollFor ends the wait for a kubelet that never agrees, as with a static pod that has no mirror.
	repollFor = 10 * time.Second
	// scanBurst keeps a burst of scans within the kubelet's burst of 10 calls.
	scanBurst = 3
	// After writeBurst writes, one follows in each writeSpacing. Two for each pod of a burst would be
	// a third of the API server's work then, and the scheduler counts the pods that it has bound anyway.
	writeBurst   = 2
	writeSpacing = 500 * time.Millisecond
)

// loop runs passes until ctx ends.
func (e *exporter) loop(ctx context.Context) error {
	limiter := rate.NewLimiter(rate.Inf, scanBurst)
	if e.options.ScansPerSecond > 0 {
		limiter.SetLimit(rate.Limit(e.options.ScansPerSecond))
	}
	writes := rate.NewLimiter(rate.Every(writeSpacing), writeBurst-1)
	cause, lastEvent, lastPass := reactive, time.Now(), time.Now()
	for limiter.Wait(ctx) == nil {
		// This pass serves every event so far.
		select {
		case <-e.events:
			cause, lastEvent = reactive, time.Now()
		default:
		}
		slept := time.Since(lastPass)
		lastPass = time.Now()
		result := e.pass(ctx, cause, slept)
		if ctx.Err() != nil {
			break
		}
		reportErr := e.report(ctx, result)
		if e.options.OneShot && (result.err() == nil || (e.failing() && !errors.Is(result.scanErr, errStarting))) {
			return result.err()
		}
		if result.wrote && writes.Wait(ctx) != nil {
			break
		}

		var delay time.Duration
		switch sinceEvent := time.Since(lastEvent); {
		case result.err() != nil:
			cause, delay = reactive, backoff(time.Since(e.failingSince), lastRetry)
		case result.behind && sinceEvent < repollFor:
			cause, delay = reactive, backoff(sinceEvent, lastRepoll)
		case reportErr != nil:
			cause, delay = reactive, backoff(sinceEvent, lastRetry)
		default:
			cause, delay = periodic, e.idleDelay()
		}
		select {
		case <-ctx.Done():
		case <-time.After(delay):
		case <-e.events:
			cause, lastEvent = reactive, time.Now()
		}
	}
	return nil //nolint:nilerr // The end of ctx is the usual way to stop.
}

// backoff keeps the delay in noticing a change to a quarter of the time that the change took.
func backoff(elapsed, limit time.Duration) time.Duration {
	return min(max(elapsed/4, firstRepeat), limit)
}

func (e *exporter) idleDelay() time.Duration {
	delay := e.options.Period
	if delay == 0 {
		delay = math.MaxInt64
	}
	if e.lease != nil {
		delay = min(delay, time.Until(e.lease.Due()))
	}
	return delay
}

// failing reports whether passes have failed for longer than is tolerated.
func (e *exporter) failing() bool {
	return !e.failingSince.IsZero() && time.Since(e.failingSince) >= e.options.Tolerance
}

// report tells the log, the probes, the pod and the Lease how a pass went. A brief failure changes only the log.
func (e *exporter) report(ctx context.Context, result outcome) error {
	logger := klog.FromContext(ctx)
	err := result.err()
	if e.passProblem.isNew(err) {
		logger.Error(err, "The topology cannot be brought up to date; trying again")
	}
	switch {
	case err == nil && !e.failingSince.IsZero():
		logger.Info("The topology is up to date again")
		e.failingSince = time.Time{}
	case err != nil && e.failingSince.IsZero():
		e.failingSince = time.Now()
	}
	if err != nil && !e.failing() {
		return nil
	}

	e.ready.Store(err == nil)
	var reportErr error
	if err != nil && e.lease != nil {
		reportErr = e.lease.Cut(ctx, time.Now())
	}
	if e.gates != nil {
		reportErr = errors.Join(reportErr, e.gates.Set(ctx, result.scanErr, result.publishErr))
	}
	if e.reportProblem.isNew(reportErr) {
		logger.Error(reportErr, "Cannot report the exporter's state; trying again")
	}
	return reportErr
}
