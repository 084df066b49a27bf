package kubeletapi_test

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/kubeletapi"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// serveConfigz returns a kubelet on loopback that gives the current reply.
func serveConfigz(t testing.TB, reply *atomic.Pointer[string]) (kubeletapi.Configz, kubeletapi.Endpoint) {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, *reply.Load()) }))
	t.Cleanup(server.Close)
	address := netip.MustParseAddrPort(server.Listener.Addr().String())
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return kubeletapi.Configz{Cluster: &rest.Config{CAData: authority}}, kubeletapi.Endpoint{IP: address.Addr().String(), Port: int32(address.Port())}
}

func FuzzConfigz(f *testing.F) {
	f.Add(`{"kubeletconfig":{"topologyManagerPolicy":"restricted","cpuManagerPolicyOptions":{"a":"true"},"featureGates":{"A":true}}}`)
	f.Add(`{"kubeletconfig":{"topologyManagerScope":"node"}}`)
	f.Add(`{"kubeletconfig":null}`)
	var reply atomic.Pointer[string]
	configz, endpoint := serveConfigz(f, &reply)
	f.Fuzz(func(t *testing.T, text string) {
		reply.Store(&text)
		if settings, err := configz.Read(t.Context(), endpoint); err == nil {
			node := topology.Node{Extended: true, Kubelet: topology.Kubelet{Settings: settings.WithDefaults()}}
			NewWithT(t).Expect(topology.Decode(node.Encode())).Error().NotTo(HaveOccurred())
		}
	})
}

// The API server does not check a Node's addresses. Even if it were pasted into a URL, this one would lead only to the test's server.
func TestAnAddressThatIsNotOneReachesNoURL(t *testing.T) {
	var reply atomic.Pointer[string]
	reply.Store(new(`{"kubeletconfig":{}}`))
	configz, endpoint := serveConfigz(t, &reply)
	endpoint.IP, endpoint.Hostname = "user@"+endpoint.IP, "example.com"
	NewWithT(t).Expect(configz.Read(t.Context(), endpoint)).Error().To(MatchError(ContainSubstring("is not an IP address")))
}
