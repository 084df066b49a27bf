// Package serve offers the exporter's metrics and probes over HTTP.
package serve

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/apiclient"
	"github.com/nodeworks-operators/nodeworks/shared/metricsauth"
)

// The ways to serve metrics.
const (
	ModeDisabled = "disabled"
	ModeHTTP     = "http"
	ModeTLS      = "httptls"
)

// MetricsOptions say how metrics are served.
type MetricsOptions struct {
	Mode string
	IP   string
	Port int
	// Authorize admits only bearer tokens that may get /metrics.
	Authorize bool
	TLS       TLSOptions
}

// Metrics serves /metrics until ctx ends. It returns once it listens.
func Metrics(ctx context.Context, options MetricsOptions, metrics prometheus.Gatherer, client *apiclient.Client) error {
	if options.Mode == ModeDisabled {
		return nil
	}
	// A compressor would cost more memory than a few kilobytes of text are worth.
	handler := promhttp.HandlerFor(metrics, promhttp.HandlerOpts{DisableCompression: true})
	if options.Authorize {
		handler = metricsauth.Guard(metricsauth.Reviewer{Token: client.TokenReviews.Create, Access: client.AccessReviews.Create}, handler)
	}
	var tlsConfig *tls.Config
	if options.Mode == ModeTLS {
		var err error
		if tlsConfig, err = options.TLS.config(klog.FromContext(ctx)); err != nil {
			return fmt.Errorf("serving metrics: %w", err)
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", handler)
	if err := listen(ctx, net.JoinHostPort(options.IP, strconv.Itoa(options.Port)), tlsConfig, mux); err != nil {
		return fmt.Errorf("serving metrics: %w", err)
	}
	return nil
}

// Probes serves /healthz and /readyz until ctx ends. It returns once it listens. An address of "" or "0" serves nothing.
func Probes(ctx context.Context, address string, ready func() bool) error {
	if address == "" || address == "0" {
		return nil
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready() {
			http.Error(w, "the topology is not current; see the log", http.StatusServiceUnavailable)
		}
	})
	if err := listen(ctx, address, nil, mux); err != nil {
		return fmt.Errorf("serving probes: %w", err)
	}
	return nil
}

func listen(ctx context.Context, address string, tlsConfig *tls.Config, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	if tlsConfig != nil {
		listener = tls.NewListener(listener, tlsConfig)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 90 * time.Second, MaxHeaderBytes: 64 << 10}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() {
		if err := server.Serve(listener); ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Stopped serving", "address", address)
		}
	}()
	return nil
}
