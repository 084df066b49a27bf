package sim

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
)

const (
	registryUser, registryPassword = "puller", "pull-password"
	graphPath                      = "/graph"
)

// Releases stands in for a registry of OpenShift releases, which wants a password, and for the update service.
type Releases struct {
	// RegistryDown and GraphDown fail every request.
	RegistryDown, GraphDown atomic.Bool
	// RegistryRequests and GraphRequests count them.
	RegistryRequests, GraphRequests atomic.Int64

	server *httptest.Server
	// images holds the image of each version.
	images sync.Map
}

// StartReleases starts both, with no release. The caller must Close them.
func StartReleases() *Releases {
	r := &Releases{}
	quiet := log.New(io.Discard, "", 0)
	images := registry.New(registry.Logger(quiet))
	r.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == graphPath {
			r.serveGraph(w, request)
			return
		}
		r.RegistryRequests.Add(1)
		switch user, password, _ := request.BasicAuth(); {
		case r.RegistryDown.Load():
			http.Error(w, "the registry is down", http.StatusServiceUnavailable)
		case user != registryUser || password != registryPassword:
			w.Header().Set("WWW-Authenticate", `Basic realm="releases"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			images.ServeHTTP(w, request)
		}
	}))
	r.server.Config.ErrorLog = quiet
	r.server.StartTLS()
	return r
}

// Close stops both.
func (r *Releases) Close() { r.server.Close() }

// Host is the registry's host:port.
func (r *Releases) Host() string { return r.server.Listener.Addr().String() }

// UpdateService is the URL of the graph.
func (r *Releases) UpdateService() string { return r.server.URL + graphPath }

// TrustBundle holds the authority of both, in PEM.
func (r *Releases) TrustBundle() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.server.Certificate().Raw}))
}

// PullSecret is a Docker config.json that the registry takes.
func (r *Releases) PullSecret() []byte {
	return fmt.Appendf(nil, `{"auths":{%q:{"username":%q,"password":%q}}}`, r.Host(), registryUser, registryPassword)
}

// serveGraph has in channel fast-X.Y the releases of that minor version.
func (r *Releases) serveGraph(w http.ResponseWriter, request *http.Request) {
	if r.GraphRequests.Add(1); r.GraphDown.Load() {
		http.Error(w, "the update service is down", http.StatusServiceUnavailable)
		return
	}
	nodes := []map[string]string{}
	for version, image := range r.images.Range {
		minor := strings.TrimPrefix(request.FormValue("channel"), "fast-")
		if strings.HasPrefix(version.(string), minor+".") && request.FormValue("arch") == "multi" {
			nodes = append(nodes, map[string]string{"version": version.(string), "payload": image.(string)})
		}
	}
	_ = json.NewEncoder(w).Encode(map[string][]map[string]string{"nodes": nodes}) // fails only if the client has left
}

// ComponentImage returns the image that a simulated release has for a component.
func ComponentImage(version, component string) string {
	return "mirror.example/release/" + component + ":" + version
}

// ReleaseFiles returns the files of a simulated release.
func ReleaseFiles(version string) map[string]string {
	var tags []string
	for _, component := range []string{release.KarpenterComponent, release.HAProxyComponent, release.HyperShiftComponent} {
		tags = append(tags, fmt.Sprintf(`{"name": %q, "from": {"kind": "DockerImage", "name": %q}}`, component, ComponentImage(version, component)))
	}
	boot := func(architecture string) string {
		return fmt.Sprintf(`{"images": {"aws": {"regions": {%q: {"release": "9.6", "image": %q}}}}}`, Region, AMI(version, architecture))
	}
	return map[string]string{
		release.ImageReferencesFile: fmt.Sprintf(
			`{"apiVersion": "image.openshift.io/v1", "kind": "ImageStream", "metadata": {"name": %q}, "spec": {"tags": [%s]}}`, version, strings.Join(tags, ", ")),
		release.BootImagesFile: fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\ndata:\n  stream: |\n    "+
			`{"architectures": {"x86_64": %s, "aarch64": %s}}`, boot("x86_64"), boot("arm64")),
	}
}

// Publish adds a release to the registry and the graph, and returns its image by digest.
func (r *Releases) Publish(version string) (string, error) {
	image, err := r.Push(version, map[string]string{"etc/os-release": "base"}, ReleaseFiles(version))
	if err == nil {
		r.images.Store(version, image)
	}
	return image, err
}

// Push adds an image with these layers of files, the lowest first, and returns it by digest.
func (r *Releases) Push(tag string, layers ...map[string]string) (string, error) {
	image := empty.Image
	for _, files := range layers {
		layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return archive(files) })
		if err != nil {
			return "", err
		}
		if image, err = mutate.AppendLayers(image, layer); err != nil {
			return "", err
		}
	}
	reference, err := name.NewTag(r.Host() + "/ocp/release:" + tag)
	if err != nil {
		return "", err
	}
	credentials := &authn.Basic{Username: registryUser, Password: registryPassword}
	if err := remote.Write(reference, image, remote.WithAuth(credentials), remote.WithTransport(r.server.Client().Transport)); err != nil {
		return "", fmt.Errorf("pushing %s: %w", reference, err)
	}
	digest, err := image.Digest()
	return reference.Context().Digest(digest.String()).Name(), err
}

func archive(files map[string]string) (io.ReadCloser, error) {
	var content bytes.Buffer
	writer := tar.NewWriter(&content)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if err := writer.WriteHeader(&tar.Header{Name: path, Mode: 0o644, Size: int64(len(files[path]))}); err != nil {
			return nil, err
		}
		if _, err := io.WriteString(writer, files[path]); err != nil {
			return nil, err
		}
	}
	return io.NopCloser(&content), writer.Close()
}
