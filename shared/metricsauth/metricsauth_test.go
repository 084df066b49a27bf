package metricsauth_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/shared/metricsauth"
)

// The operators' and the exporter's own tests ask a real API server.
func TestBadTokensFromOneAddressNeitherLoadTheServerNorShutOutOthers(t *testing.T) {
	g, reviews := NewWithT(t), 0
	guard := metricsauth.Guard(metricsauth.Reviewer{
		Token: func(_ context.Context, review *authenticationv1.TokenReview) (*authenticationv1.TokenReview, error) {
			reviews++
			review.Status.Authenticated = review.Spec.Token == "good"
			return review, nil
		},
		Access: func(_ context.Context, review *authorizationv1.SubjectAccessReview) (*authorizationv1.SubjectAccessReview, error) {
			review.Status.Allowed = true
			return review, nil
		},
	}, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	get := func(from, token string) int {
		request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil), httptest.NewRecorder()
		request.RemoteAddr = from
		request.Header.Set("Authorization", "Bearer "+token)
		guard.ServeHTTP(response, request)
		return response.Code
	}
	for i := range 1000 {
		g.Expect(get(fmt.Sprint("127.0.0.2:", 1024+i), fmt.Sprint("bad-", i))).To(BeElementOf(http.StatusUnauthorized, http.StatusTooManyRequests))
	}
	g.Expect(reviews).To(BeNumerically("<", 100))

	reviews = 0
	for range 20 {
		g.Expect(get("127.0.0.3:1024", "good")).To(Equal(http.StatusOK))
	}
	g.Expect(reviews).To(Equal(1))
}

func TestACertificateThatIsMountedLateIsServed(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	certFile, keyFile := filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	serve := metricsauth.CertificateFrom(klog.Background(), certFile, keyFile)
	g.Expect(serve(nil)).To(HaveField("Leaf.DNSNames", ConsistOf("localhost")))

	cert, key, err := certutil.GenerateSelfSignedCertKey("metrics.svc", nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(certFile, cert, 0o600)).To(Succeed())
	g.Expect(os.WriteFile(keyFile, key, 0o600)).To(Succeed())
	g.Expect(serve(nil)).To(HaveField("Leaf.DNSNames", ConsistOf("metrics.svc")))
}
