package relay_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/e2e/internal/relay"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

func TestTwoRelaysCarryTLS(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "here") }))
	defer server.Close()
	onHost, err := relay.Start(t.Context(), "127.0.0.1:0", server.Listener.Addr().String())
	g.Expect(err).NotTo(HaveOccurred())
	inPod, err := relay.Start(t.Context(), "127.0.0.1:0", onHost)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(testenv.Get(t.Context(), "https://"+inPod, "")).To(Equal("here"))
}
