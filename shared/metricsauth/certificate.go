package metricsauth

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"sync"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/klog/v2"
)

// CertificateFrom returns a tls.Config's GetCertificate that follows the files as they are mounted
// and rotated. While there are none it serves a self-signed certificate.
func CertificateFrom(logger klog.Logger, certFile, keyFile string) func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	selfSigned := sync.OnceValues(func() (tls.Certificate, error) {
		logger.Info("Serving metrics with a self-signed certificate until one is mounted", "path", certFile)
		cert, key, err := certutil.GenerateSelfSignedCertKey("localhost", nil, nil)
		if err != nil {
			return tls.Certificate{}, err
		}
		return tls.X509KeyPair(cert, key)
	})
	// Handshakes are rare, so reading the files for each is the simplest way.
	return func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
		if errors.Is(err, fs.ErrNotExist) {
			certificate, err = selfSigned()
		}
		return &certificate, err
	}
}
