package mcp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"golang.org/x/net/http2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// The ways in which a wait or a change fails, for errors.Is. The full error says more.
// An error of the API server, such as Forbidden or NotFound, is wrapped as it came.
var (
	// ErrDegraded means that a pool or node has failed, and will not finish without help.
	ErrDegraded = errors.New("degraded")
	// ErrPaused means that a pool is paused with work pending.
	ErrPaused = errors.New("paused")
	// ErrNoRollout means that no rollout began within the start timeout.
	ErrNoRollout = errors.New("no rollout began")
	// ErrTimeout means that a wait ran out of time. It is also a context.DeadlineExceeded.
	ErrTimeout = fmt.Errorf("timed out (%w)", context.DeadlineExceeded)
	// ErrRefused means that a node's kubelet config cannot be applied or reverted safely, and the node was left alone.
	ErrRefused = errors.New("refused")
)

// StalledError is a pool that will not finish by itself. It is ErrDegraded or ErrPaused.
type StalledError struct {
	Pool PoolState
}

func (e *StalledError) Error() string { return e.Pool.String() }

func (e *StalledError) Unwrap() error {
	if e.Pool.Phase == Paused {
		return ErrPaused
	}
	return ErrDegraded
}

// stalled returns a *StalledError, or nil if the pool is updated or on its way.
func (s PoolState) stalled() error {
	if s.Phase == Degraded || s.Phase == Paused {
		return &StalledError{Pool: s}
	}
	return nil
}

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrRefused, fmt.Errorf(format, args...))
}

// isTransient reports whether asking again may help. The API server does go away during a rollout of the control plane.
func isTransient(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := status.ErrStatus.Code
		return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests ||
			code == http.StatusRequestTimeout || code == http.StatusConflict
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	_, network := errors.AsType[net.Error](err)
	_, stream := errors.AsType[http2.StreamError](err)
	return network || stream || errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}
