package faultproxy

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
)

// Request describes a request as the API server would understand it.
type Request struct {
	// Verb is get, list, watch, create, update, patch, delete or deletecollection.
	Verb string
	// Resource is as in RBAC: "machines" or "machinesets/status". It is empty for discovery.
	Resource        string
	API             schema.GroupVersion
	Namespace, Name string
	Query           url.Values
	Body            []byte
	// Code is the API server's status code, or 0 if it has not answered or was not asked.
	Code int
}

// String keeps failure messages readable.
func (r Request) String() string {
	return fmt.Sprintf("%s %s %s (%d)", r.Verb, r.Resource, path.Join(r.Namespace, r.Name), r.Code)
}

// GomegaString is String, for Gomega.
func (r Request) GomegaString() string { return r.String() }

var requestParser = apirequest.RequestInfoFactory{
	APIPrefixes:          sets.NewString("api", "apis"),
	GrouplessAPIPrefixes: sets.NewString("api"),
}

func describe(r *http.Request) (*Request, error) {
	info, err := requestParser.NewRequestInfo(r)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	return &Request{
		Verb:      info.Verb,
		Resource:  path.Join(info.Resource, info.Subresource),
		API:       schema.GroupVersion{Group: info.APIGroup, Version: info.APIVersion},
		Namespace: info.Namespace,
		Name:      info.Name,
		Query:     r.URL.Query(),
		Body:      body,
	}, nil
}

// Match picks requests. It must not call the proxy.
type Match func(Request) bool

// Any matches every request.
func Any(Request) bool { return true }

// Writes matches every write, dry runs included, except to Leases.
func Writes(r Request) bool {
	return r.Resource != "leases" && r.IsWrite()
}

// IsWrite reports whether the request would change something, a Lease included.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

// Forbidden matches requests that the API server answered with 403.
func Forbidden(r Request) bool { return r.Code == http.StatusForbidden }

// On matches one verb on one resource.
func On(verb, resource string) Match {
	return func(r Request) bool { return r.Verb == verb && r.Resource == resource }
}

// WritesTo matches every write to the given resources.
func WritesTo(resources ...string) Match {
	return func(r Request) bool { return r.IsWrite() && slices.Contains(resources, r.Resource) }
}

// In narrows a match to one namespace.
func (m Match) In(namespace string) Match {
	return func(r Request) bool { return r.Namespace == namespace && m(r) }
}

// Nth narrows a match to its nth request, counted from 1. It keeps count, so use it in one rule only.
func (m Match) Nth(n int) Match {
	var seen atomic.Int64
	return func(r Request) bool { return m(r) && seen.Add(1) == int64(n) }
}

// After narrows a match to the requests after its first n. It keeps count, so use it in one rule only.
func (m Match) After(n int) Match {
	var seen atomic.Int64
	return func(r Request) bool { return m(r) && seen.Add(1) > int64(n) }
}
