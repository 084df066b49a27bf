// Package metricsauth serves metrics only to callers whom RBAC allows to get /metrics. It stands in for
// k8s.io/apiserver's delegated authorization, which would add a third to each binary and its memory.
package metricsauth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/klog/v2"
)

const (
	// Every exporter is scraped, so an answer that lasted only a scrape or two would add up across a cluster.
	allowedFor = 10 * time.Minute
	deniedFor  = 30 * time.Second
)

// Reviewer creates reviews on the API server, and returns them as answered.
type Reviewer struct {
	Token  func(context.Context, *authenticationv1.TokenReview) (*authenticationv1.TokenReview, error)
	Access func(context.Context, *authorizationv1.SubjectAccessReview) (*authorizationv1.SubjectAccessReview, error)
}

type guard struct {
	reviewer Reviewer
	next     http.Handler
	// Kept apart, so that a flood of bad tokens cannot push out the good ones.
	allowed, denied *cache.LRUExpireCache
	// limits keep callers with made-up tokens from loading the API server through us.
	// There is one for each address, so that such a caller shuts out no other.
	limits *cache.LRUExpireCache
}

// Guard passes to next only the requests whose bearer token may get /metrics.
func Guard(reviewer Reviewer, next http.Handler) http.Handler {
	return &guard{
		reviewer: reviewer,
		next:     next,
		allowed:  cache.NewLRUExpireCache(64),
		denied:   cache.NewLRUExpireCache(64),
		limits:   cache.NewLRUExpireCache(1024),
	}
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if status := g.decide(r); status != http.StatusOK {
		http.Error(w, http.StatusText(status), status)
		return
	}
	g.next.ServeHTTP(w, r)
}

func (g *guard) decide(r *http.Request) int {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized
	}
	key := sha256.Sum256([]byte(token))
	if _, known := g.allowed.Get(key); known {
		return http.StatusOK
	}
	if status, known := g.denied.Get(key); known {
		return status.(int)
	}
	if !g.limitFor(r).Allow() {
		return http.StatusTooManyRequests
	}
	status, err := g.review(r.Context(), token)
	switch {
	case err != nil:
		klog.FromContext(r.Context()).Error(err, "Could not check a request for metrics")
		return http.StatusInternalServerError
	case status == http.StatusOK:
		g.allowed.Add(key, nil, allowedFor)
	default:
		g.denied.Add(key, status, deniedFor)
	}
	return status
}

func (g *guard) limitFor(r *http.Request) *rate.Limiter {
	host, _, _ := net.SplitHostPort(r.RemoteAddr) // the server sets it
	limit, known := g.limits.Get(host)
	if !known {
		limit = rate.NewLimiter(1, 10)
		g.limits.Add(host, limit, allowedFor)
	}
	return limit.(*rate.Limiter)
}

func (g *guard) review(ctx context.Context, token string) (int, error) {
	identity, err := g.reviewer.Token(ctx, &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}})
	if err != nil {
		return 0, fmt.Errorf("creating a TokenReview: %w", err)
	}
	if !identity.Status.Authenticated {
		return http.StatusUnauthorized, nil
	}
	user := identity.Status.User
	extra := map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	access, err := g.reviewer.Access(ctx, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra,
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: "/metrics"},
	}})
	if err != nil {
		return 0, fmt.Errorf("creating a SubjectAccessReview: %w", err)
	}
	if !access.Status.Allowed {
		return http.StatusForbidden, nil
	}
	return http.StatusOK, nil
}
