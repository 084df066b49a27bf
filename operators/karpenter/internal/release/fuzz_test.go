package release

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"
)

func FuzzCatalog(f *testing.F) {
	for _, seed := range []string{"a: {version: 4.21.3}\n---\nb: {version: 4.21.3}", "a: null", "a: {version: latest}", "null\n---\na: {version: 4.21.3, other: 1}", "[1]"} {
		f.Add([]byte(seed))
	}
	path := filepath.Join(f.TempDir(), "releases.yaml")
	f.Fuzz(func(t *testing.T, content []byte) {
		g := NewWithT(t)
		g.Expect(os.WriteFile(path, content, 0o600)).To(Succeed())
		catalog, err := LoadCatalog(path)
		if err != nil {
			g.Expect(err).To(MatchError(ContainSubstring(path)))
		}
		for _, facts := range catalog {
			image, err := catalog.Image(facts.Version)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(catalog.Facts(image)).To(HaveField("Version", facts.Version))
		}
	})
}

func FuzzFacts(f *testing.F) {
	const stream = `{"architectures":{"x86_64":{"images":{"aws":{"regions":{"r":{"image":"ami-1"},"s":{"image":"a b"}}}}}}}`
	const references = `{"metadata":{"name":"4.21.0"},"spec":{"tags":[{"name":"a","from":{"name":"b"}},{"name":"c"}]}}`
	f.Add([]byte(references), []byte("data: {stream: '"+stream+"'}"))
	f.Add([]byte(references), []byte(`data: {streams: '{"rhel-9":`+stream+"}'}"))
	f.Add([]byte("metadata: {name: latest}"), []byte("{"))
	f.Fuzz(func(t *testing.T, references, bootImages []byte) {
		g := NewWithT(t)
		facts, err := parseFacts(references, bootImages)
		if err != nil {
			g.Expect(err).To(MatchError(HavePrefix("decoding release-manifests/")))
			return
		}
		g.Expect(ParseVersion(facts.Version)).Error().NotTo(HaveOccurred())
		for region := range facts.AMIs {
			// Each becomes the value of a label.
			amis, _ := facts.BootImages(region)
			for _, ami := range amis {
				g.Expect(validation.IsValidLabelValue(ami)).To(BeEmpty())
			}
		}
	})
}

func FuzzLayer(f *testing.F) {
	var layer bytes.Buffer
	g, archive := NewWithT(f), tar.NewWriter(&layer)
	g.Expect(archive.WriteHeader(&tar.Header{Name: "./a/../" + ImageReferencesFile, Size: 2})).To(Succeed())
	g.Expect(archive.Write([]byte("{}"))).To(Equal(2))
	f.Add(bytes.Clone(layer.Bytes()))
	g.Expect(archive.WriteHeader(&tar.Header{Name: BootImagesFile, Size: 1 << 40})).To(Succeed())
	f.Add(layer.Bytes())
	f.Fuzz(func(t *testing.T, layer []byte) {
		g, files := NewWithT(t), map[string][]byte{}
		_ = scan(bytes.NewReader(layer), func(name string) bool { return strings.HasPrefix(name, "release-manifests/") }, files)
		for name, content := range files {
			g.Expect(fs.ValidPath(strings.ToValidUTF8(name, "?"))).To(BeTrue(), name)
			g.Expect(len(content)).To(BeNumerically("<=", maxFile))
		}
	})
}

func FuzzVersion(f *testing.F) {
	for _, seed := range []string{"4.21.3", "5.0.0-rc.1+a", "4.9.0", "5.18446744073709551615.0", "v4.21"} {
		f.Add(seed, "4.22.1")
	}
	f.Fuzz(func(t *testing.T, nodes, controlPlane string) {
		own, ownErr := ParseVersion(nodes)
		other, otherErr := ParseVersion(controlPlane)
		if ownErr != nil || otherErr != nil {
			return
		}
		g := NewWithT(t)
		g.Expect(own.String()).To(Equal(nodes))
		g.Expect(own.CheckSkew(own)).To(Succeed())
		if own.CheckSkew(other) == nil && other.CheckSkew(own) == nil {
			g.Expect(own.in4.EQ(other.in4)).To(BeTrue())
		}
	})
}

func FuzzMirrors(f *testing.F) {
	f.Add("r.example=a.example, r.example/ocp/=b.example/x/,=", "r.example/ocp/release@sha256:1")
	f.Add("r.example=a.example", "r.example.org/ocp:4")
	f.Add("r.example", "")
	f.Fuzz(func(t *testing.T, list, image string) {
		mirrors, err := ParseMirrors(list)
		if err != nil {
			return
		}
		g, found := NewWithT(t), locations(image, mirrors)
		g.Expect(slices.Index(found, image)).To(Equal(len(found) - 1))
		for _, location := range found[:len(found)-1] {
			g.Expect(slices.ContainsFunc(mirrors, func(mirror Mirror) bool {
				return strings.HasPrefix(location, strings.TrimSuffix(mirror.Mirror, "/")) && strings.HasPrefix(image, strings.TrimSuffix(mirror.Source, "/"))
			})).To(BeTrue(), location)
		}
	})
}

// A password goes only to a registry that the pull secret names, and into no error.
func FuzzPullSecret(f *testing.F) {
	f.Add("https://r.example/v2/", `{"username":"a","password":"hunter2"}`)
	f.Add("r.exam", `{"auth":"YTpi"}`)
	f.Add("r.example/ocp", `{"auth":"hunter2"}`)
	f.Add("", `{"auth":"YTpi"}`)
	f.Fuzz(func(t *testing.T, registry, entry string) {
		secret, err := json.Marshal(map[string]map[string]json.RawMessage{"auths": {registry: json.RawMessage(entry)}})
		if err != nil {
			t.Skip()
		}
		g := NewWithT(t)
		credentials, err := Access{PullSecret: secret}.credentials("r.example/ocp/release")
		if err != nil {
			g.Expect(err).To(MatchError("the pull secret is not a Docker config.json"))
		} else if credentials != authn.Anonymous {
			g.Expect(registry).To(MatchRegexp(`^(https://)?(http://)?r\.example(/|$)`))
		}
	})
}

// The service's address is fixed. What is fuzzed is what goes into the query, and the answer.
func FuzzUpdateGraph(f *testing.F) {
	f.Add("", "4.21.3", `{"nodes":[{"version":"4.21.3","payload":"a"},{"version":"4.21.4"}],"edges":[[0,1]]}`)
	f.Add("fast&arch=s390x#\r\n", "4.21.3", `{"nodes":[null]}`)
	f.Add("", "4&a=b.2.3", "<html>")
	var graph atomic.Pointer[string]
	var asked atomic.Pointer[url.URL]
	service := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		asked.Store(request.URL)
		_, _ = io.WriteString(w, *graph.Load())
	}))
	f.Cleanup(service.Close)
	access := Access{TrustBundle: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: service.Certificate().Raw}))}
	f.Fuzz(func(t *testing.T, channel, version, answer string) {
		if len(channel+version) > 1000 {
			t.Skip() // The server would refuse the request.
		}
		graph.Store(&answer)
		asked.Store(nil)
		g := NewWithT(t)
		image, err := Resolve(t.Context(), Query{Service: service.URL + "/graph", Channel: channel, Version: version}, access)
		failed, empty := err != nil, image == ""
		g.Expect(empty).To(Equal(failed))
		query := asked.Load().Query()
		g.Expect(asked.Load().Path).To(Equal("/graph"))
		g.Expect(query).To(Equal(url.Values{"arch": {"multi"}, "channel": {cmp.Or(channel, query.Get("channel"))}}))
	})
}

// Lookups run outside any reconciler, on what a registry sent.
func TestALookupThatPanicsIsAFailedLookup(t *testing.T) {
	woken := make(chan struct{}, 8)
	lookups := NewBackground[string](t.Context(), func() { woken <- struct{}{} })
	fetch := func(context.Context) (string, error) { panic("malformed") }
	g := NewWithT(t)
	g.Expect(lookups.Get("a", fetch)).Error().To(MatchError(ErrPending))
	<-woken
	g.Expect(lookups.Get("a", fetch)).Error().To(MatchError(ContainSubstring("malformed")))
}
