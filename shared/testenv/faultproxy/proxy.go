// Package faultproxy stands between a program and a real API server. It records requests, and on
// demand delays watches, refuses or delays requests and drops replies.
package faultproxy

import (
	"bytes"
	"context"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"

	"k8s.io/client-go/rest"
)

// Proxy is a loopback server that forwards to an API server.
type Proxy struct {
	server  *httptest.Server
	forward *httputil.ReverseProxy

	mu       sync.Mutex
	rules    []*rule
	requests []*Request
	lags     map[string]*lag
	// watching ends when the watches that are open are to be broken.
	watching     context.Context
	breakWatches context.CancelFunc
}

// Start starts a proxy that forwards under upstream's identity. The caller must Close it.
func Start(upstream *rest.Config) (*Proxy, error) {
	target, err := url.Parse(upstream.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(upstream)
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0) // broken connections are the point
	proxy := &Proxy{lags: map[string]*lag{}}
	proxy.watching, proxy.breakWatches = context.WithCancel(context.Background())
	proxy.forward = &httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:      transport,
		ModifyResponse: proxy.observeResponse,
		ErrorLog:       quiet,
		BufferPool:     &bufferPool{},
	}
	proxy.server = httptest.NewUnstartedServer(http.HandlerFunc(proxy.serve))
	proxy.server.EnableHTTP2 = true
	proxy.server.Config.ErrorLog = quiet
	proxy.server.StartTLS()
	return proxy, nil
}

// Config returns a config that goes through the proxy.
func (p *Proxy) Config() *rest.Config {
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return &rest.Config{Host: p.server.URL, CAData: certificate, QPS: -1}
}

// Close ends every connection and stops the proxy.
func (p *Proxy) Close() {
	// Stop listening first, or a client that reconnects its watch at once would keep Close waiting.
	_ = p.server.Listener.Close()
	p.server.CloseClientConnections()
	p.server.Close()
}

// Requests returns the requests so far that match, in order of arrival.
func (p *Proxy) Requests(match Match) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	var matching []Request
	for _, request := range p.requests {
		if match(*request) {
			matching = append(matching, *request)
		}
	}
	return matching
}

// Count returns how many requests so far match.
func (p *Proxy) Count(match Match) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	count := 0
	for _, request := range p.requests { // Benchmarks poll this, so it copies nothing.
		if match(*request) {
			count++
		}
	}
	return count
}

type requestKey struct{}

// RequestIn returns the request that Before or After is acting on.
func RequestIn(ctx context.Context) Request { return *ctx.Value(requestKey{}).(*Request) }

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	request, err := describe(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithCancel(context.WithValue(r.Context(), requestKey{}, request))
	defer cancel()
	if request.Verb == "watch" {
		defer p.onBreak(cancel)()
	}
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(request.Body))

	var handler http.Handler = p.forward
	for _, fault := range slices.Backward(p.record(request)) {
		handler = fault(handler)
	}
	handler.ServeHTTP(w, r)
}

// record notes the request and returns the faults that apply to it.
func (p *Proxy) record(request *Request) []Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, request)
	var faults []Fault
	for _, rule := range p.rules {
		if rule.match(*request) {
			faults = append(faults, rule.fault)
		}
	}
	return faults
}

func (p *Proxy) observeResponse(response *http.Response) error {
	request := response.Request.Context().Value(requestKey{}).(*Request)
	p.mu.Lock()
	request.Code = response.StatusCode
	p.mu.Unlock()
	if request.Verb == "watch" {
		response.Body = p.lagOf(request.Resource).wrap(response.Request.Context(), response.Body)
	}
	return nil
}

// bufferPool keeps the proxy's own cost out of benchmarks.
type bufferPool struct{ pool sync.Pool }

const bufferSize = 32 << 10

func (b *bufferPool) Get() []byte {
	if buffer, ok := b.pool.Get().(*[]byte); ok {
		return *buffer
	}
	return make([]byte, bufferSize)
}

func (b *bufferPool) Put(buffer []byte) { b.pool.Put(&buffer) }
