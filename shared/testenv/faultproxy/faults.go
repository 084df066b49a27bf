package faultproxy

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Fault changes how a request is served. next leads to the API server.
type Fault func(next http.Handler) http.Handler

type rule struct {
	match Match
	fault Fault
}

// Inject applies fault to each request that matches, until remove is called.
// Where several apply, the first injected acts first.
func (p *Proxy) Inject(match Match, fault Fault) (remove func()) {
	added := &rule{match: match, fault: fault}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append(p.rules, added)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.rules = slices.DeleteFunc(p.rules, func(r *rule) bool { return r == added })
	}
}

// Refuse answers with err and never asks the API server.
func Refuse(err apierrors.APIStatus) Fault {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(int(status.Code))
			_ = json.NewEncoder(w).Encode(status) // fails only if the client has left
		})
	}
}

// Before calls do, which may block or change the cluster, and then forwards the request.
// Its context ends when the client gives up.
func Before(do func(context.Context)) Fault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			do(r.Context())
			next.ServeHTTP(w, r)
		})
	}
}

// After forwards the request, and calls do before the client gets any answer.
func After(do func(context.Context)) Fault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			reply := httptest.NewRecorder()
			func() {
				defer do(context.WithoutCancel(r.Context())) // also if the reply is dropped
				next.ServeHTTP(reply, r)
			}()
			maps.Copy(w.Header(), reply.Header())
			w.WriteHeader(reply.Code)
			_, _ = reply.Body.WriteTo(w) // fails only if the client has left
		})
	}
}

// Delay forwards the request late.
func Delay(delay time.Duration) Fault {
	return Before(func(ctx context.Context) { sleep(ctx, delay) })
}

// HoldUntil forwards the request once release is closed.
func HoldUntil(release <-chan struct{}) Fault {
	return Before(func(ctx context.Context) {
		select {
		case <-release:
		case <-ctx.Done():
		}
	})
}

// DropReply lets the API server carry out the request, then breaks the stream in place of answering.
func DropReply(next http.Handler) http.Handler {
	return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	})
}

// DropReplyAndDeliverOn breaks the stream at once and hands the request to the API server only when
// release is closed, as a load balancer does that times out while the request is still on its way.
func DropReplyAndDeliverOn(release <-chan struct{}) Fault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			late := r.Clone(context.WithoutCancel(r.Context()))
			go func() {
				<-release
				next.ServeHTTP(httptest.NewRecorder(), late)
			}()
			panic(http.ErrAbortHandler)
		})
	}
}

func sleep(ctx context.Context, delay time.Duration) {
	if delay <= 0 {
		return
	}
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
}
