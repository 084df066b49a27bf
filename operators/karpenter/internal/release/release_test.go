package release

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/random"
	. "github.com/onsi/gomega"
)

func TestLocations(t *testing.T) {
	g := NewWithT(t)
	mirrors, err := ParseMirrors("r.example=all.example, r.example/ocp=a.example/x/,r.example/ocp=b.example,=")
	g.Expect(err).NotTo(HaveOccurred())
	mirrors = append(mirrors, Mirror{Source: "r.example/ocp/release", Mirror: "tenant.example/r", DigestsOnly: true})
	for image, wanted := range map[string][]string{
		"r.example/ocp/release@sha256:1": {"tenant.example/r@sha256:1", "a.example/x/release@sha256:1", "b.example/release@sha256:1", "all.example/ocp/release@sha256:1"},
		"r.example/ocp/release:4":        {"a.example/x/release:4", "b.example/release:4", "all.example/ocp/release:4"},
		"r.example/ocp-other:4":          {"all.example/ocp-other:4"},
		"r.example:5000/ocp/release:4":   nil,
		"r.example.org/ocp/release:4":    nil,
	} {
		g.Expect(locations(image, mirrors)).To(Equal(append(wanted, image)))
	}
	g.Expect(ParseMirrors("a=b,c")).Error().To(MatchError(`"c" is not source=mirror`))
}

func TestTheClosestCredentialsAreUsedAndNoOthers(t *testing.T) {
	access := Access{PullSecret: []byte(`{"auths": {"https://r.example/v1/": {"username": "all"}, "r.example/ocp": {"username": "ocp"}, "docker.io": {"username": "hub"}}}`)}
	for repository, user := range map[string]string{
		"r.example/ocp/release": "ocp", "r.example/other": "all", "index.docker.io/library/a": "hub", "r.example.org/ocp": "", "r.example:5000/ocp": "",
	} {
		credentials, err := access.credentials(repository)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(authn.Authorization(t.Context(), credentials)).To(HaveField("Username", user), repository)
	}
}

func TestReadingStopsAtItsAllowanceAcrossLayers(t *testing.T) {
	g := NewWithT(t)
	image, err := random.Image(1<<20, 3)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(extract(image, 2<<20, ImageReferencesFile)).Error().To(MatchError(errTooLarge))
}

func TestRequestsGoThroughTheProxy(t *testing.T) {
	g := NewWithT(t)
	asked := make(chan string, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Host
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	transport, err := Access{}.transport()
	g.Expect(err).NotTo(HaveOccurred())
	// Go reads the proxy variables once for a process, and never uses a proxy for loopback.
	g.Expect(transport.Proxy).NotTo(BeNil())
	transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://127.0.0.1:1/v2/", http.NoBody)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(transport.RoundTrip(request)).Error().To(MatchError("Forbidden")) //nolint:bodyclose // There is no response.
	g.Expect(asked).To(Receive(Equal("CONNECT 127.0.0.1:1")))
}

func TestVersionRules(t *testing.T) {
	g := NewWithT(t)
	parse := func(text string) Version {
		version, err := ParseVersion(text)
		g.Expect(err).NotTo(HaveOccurred())
		return version
	}
	for _, test := range []struct {
		node, controlPlane, running string
		allowed, supported          bool
	}{
		{"4.20.1", "4.20.1", "4.20.9", true, true},
		{"4.20.2", "4.20.1", "4.20.1", true, false},
		{"4.21.0", "4.20.1", "4.20.1", false, false},
		{"4.19.9", "4.20.1", "4.20.0", false, true},
		{"4.13.9", "4.16.0", "4.13.0", false, true},
		{"4.20.0", "5.0.0", "4.20.0", true, true},
		{"4.19.0", "5.0.0", "4.19.0", true, false},
		{"5.0.0-rc.1", "4.23.0", "4.22.0", true, true},
		{"5.1.0", "4.23.0", "5.0.0", false, false},
	} {
		node, controlPlane := parse(test.node), parse(test.controlPlane)
		g.Expect(node.CheckAllowed(controlPlane, new(parse(test.running))) == nil).To(Equal(test.allowed), "%v", test)
		g.Expect(node.CheckSkew(controlPlane) == nil).To(Equal(test.supported), "%v", test)
	}
	g.Expect(ParseVersion("6.0.0")).Error().To(HaveOccurred())
}

func TestABackgroundLookupIsRetriedOnlyWhileItIsWantedAndThenKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var tries, wakes atomic.Int32
		down := errors.New("down")
		lookups := NewBackground[string](t.Context(), func() { wakes.Add(1) })
		get := func() (string, error) {
			defer synctest.Wait()
			return lookups.Get("key", func(context.Context) (string, error) {
				if tries.Add(1) == 1 {
					return "", down
				}
				return "answer", nil
			})
		}
		g.Expect(get()).Error().To(MatchError(ErrPending))
		g.Expect(get()).Error().To(MatchError(down))
		time.Sleep(time.Hour)
		g.Expect([]int32{tries.Load(), wakes.Load()}).To(Equal([]int32{1, 2}))
		g.Expect(get()).Error().To(MatchError(down))
		g.Expect(get()).To(Equal("answer"))
		time.Sleep(time.Hour)
		g.Expect(get()).To(Equal("answer"))
		g.Expect(tries.Load()).To(BeEquivalentTo(2))
	})
}
