// Package kubeletapi talks to the node's own kubelet: podresources on its socket, and /configz on its port.
package kubeletapi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	podresourcesv1 "k8s.io/kubelet/pkg/apis/podresources/v1"
)

const (
	callTimeout  = 10 * time.Second
	maxReplySize = 16 << 20
)

// PodResources is a client that outlives restarts of the kubelet.
type PodResources struct {
	conn        *grpc.ClientConn
	client      podresourcesv1.PodResourcesListerClient
	connections atomic.Int64
}

// Answers are the replies of one kubelet process.
type Answers struct {
	Allocatable *podresourcesv1.AllocatableResourcesResponse
	Pods        []*podresourcesv1.PodResources
	// Connection grows with each new connection, and so with each restart of the kubelet. It starts at 1.
	Connection int64
}

// CallError is the failure of one call.
type CallError struct {
	// Function is the call's name in metrics.
	Function string
	Err      error
}

func (e *CallError) Error() string { return fmt.Sprintf("podresources call %s: %v", e.Function, e.Err) }
func (e *CallError) Unwrap() error { return e.Err }

// NewPodResources returns a client for a socket, given as a path or as unix://PATH. It connects at the first call.
func NewPodResources(endpoint string) (*PodResources, error) {
	path := strings.TrimPrefix(endpoint, "unix://")
	if path == "" || strings.Contains(path, "://") {
		return nil, fmt.Errorf("the podresources socket %q is neither a path nor unix://PATH", endpoint)
	}
	p := &PodResources{}
	var err error
	p.conn, err = grpc.NewClient("passthrough:///localhost",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
			if err == nil {
				p.connections.Add(1)
			}
			return conn, err
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReplySize)),
		// The connection stays open, so that its end means the kubelet's.
		grpc.WithIdleTimeout(0),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, MaxDelay: time.Second},
			MinConnectTimeout: callTimeout,
		}),
	)
	if err != nil {
		return nil, err
	}
	p.client = podresourcesv1.NewPodResourcesListerClient(p.conn)
	return p, nil
}

// Ask returns what the kubelet can allocate and what it has allocated.
func (p *PodResources) Ask(ctx context.Context) (Answers, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	allocatable, err := p.client.GetAllocatableResources(ctx, &podresourcesv1.AllocatableResourcesRequest{})
	if err != nil {
		return Answers{}, &CallError{"get_allocatable_resources", err}
	}
	connection := p.connections.Load()
	list, err := p.client.List(ctx, &podresourcesv1.ListPodResourcesRequest{})
	if err != nil {
		return Answers{}, &CallError{"list", err}
	}
	if p.connections.Load() != connection {
		return Answers{}, errors.New("the kubelet restarted between two podresources calls")
	}
	return Answers{Allocatable: allocatable, Pods: list.PodResources, Connection: connection}, nil
}

// Follow calls changed whenever the connection is made or lost, until ctx ends.
func (p *PodResources) Follow(ctx context.Context, changed func()) {
	for state := p.conn.GetState(); p.conn.WaitForStateChange(ctx, state); {
		previous := state
		if state = p.conn.GetState(); state == connectivity.Ready || previous == connectivity.Ready {
			changed()
		}
	}
}

// Close ends the connection.
func (p *PodResources) Close() { _ = p.conn.Close() }
