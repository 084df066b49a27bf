package release

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
)

// Access is how one hosted cluster reaches registries and the update service. The proxy is the process's own.
type Access struct {
	// PullSecret is a Docker config.json.
	PullSecret []byte
	// TrustBundle holds authorities to trust beside the system's, in PEM.
	TrustBundle string
	Mirrors     []Mirror
}

// maxDocument bounds a manifest, a token or an update graph. The graph is the largest, at a few MiB.
const maxDocument = 32 << 20

func (a Access) transport() (*guardedTransport, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("loading the system's certificates: %w", err)
	}
	if a.TrustBundle != "" && !roots.AppendCertsFromPEM([]byte(a.TrustBundle)) {
		return nil, errors.New("the additional trust bundle holds no certificate")
	}
	inner := http.DefaultTransport.(*http.Transport).Clone()
	inner.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return &guardedTransport{inner}, nil
}

// guardedTransport bounds each answer, and refuses the plain HTTP that the registry client would try on a private address.
type guardedTransport struct{ *http.Transport }

func (t *guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return nil, errors.New("only HTTPS is used")
	}
	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// A registry may redirect a request for a blob to any path.
	first := request
	for first.Response != nil && first.Response.Request != nil {
		first = first.Response.Request
	}
	limit := int64(maxDocument)
	if strings.Contains(first.URL.Path, "/blobs/") {
		limit = maxUnpacked
	}
	response.Body = &boundedReader{ReadCloser: response.Body, left: &limit}
	return response, nil
}

var errTooLarge = errors.New("there is more to read than a release needs")

// boundedReader fails, where io.LimitReader would end as if all was read. Several may share one allowance.
type boundedReader struct {
	io.ReadCloser
	left *int64
}

func (r *boundedReader) Read(into []byte) (int, error) {
	n, err := r.ReadCloser.Read(into)
	if *r.left -= int64(n); *r.left < 0 {
		return 0, errTooLarge
	}
	return n, err
}

// credentials returns the entry of the pull secret that fits a repository most closely.
func (a Access) credentials(repository string) (authn.Authenticator, error) {
	var config struct{ Auths map[string]authn.AuthConfig }
	if json.Unmarshal(a.PullSecret, &config) != nil {
		// The decoder's message could quote the secret.
		return nil, errors.New("the pull secret is not a Docker config.json")
	}
	best, longest := authn.Anonymous, -1
	for key, entry := range config.Auths {
		scope := strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://")
		scope = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(scope, "/"), "/v1"), "/v2")
		if host, path, _ := strings.Cut(scope, "/"); host == "docker.io" {
			scope = "index.docker.io/" + path
		}
		if _, fits := below(repository, scope); fits && len(scope) > longest {
			best, longest = authn.FromConfig(entry), len(scope)
		}
	}
	return best, nil
}
