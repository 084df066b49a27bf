package serve

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"

	certutil "k8s.io/client-go/util/cert"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/klog/v2"
)

// TLSOptions take the names that kube-apiserver does for versions and cipher suites.
type TLSOptions struct {
	// CertFile and KeyFile are names in Dir.
	Dir, CertFile, KeyFile string
	MinVersion             string
	CipherSuites           []string
	// RequireClientCert admits only clients with a certificate from one of the system's CAs.
	RequireClientCert bool
}

func (o TLSOptions) config(logger klog.Logger) (*tls.Config, error) {
	minVersion, versionErr := cliflag.TLSVersion(o.MinVersion)
	suites, suitesErr := cliflag.TLSCipherSuites(o.CipherSuites)
	if err := errors.Join(versionErr, suitesErr); err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: minVersion, CipherSuites: suites, NextProtos: []string{"http/1.1"}}
	if o.RequireClientCert {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	selfSigned := sync.OnceValues(func() (tls.Certificate, error) {
		logger.Info("Serving metrics with a self-signed certificate until one is mounted", "dir", o.Dir)
		cert, key, err := certutil.GenerateSelfSignedCertKey("localhost", nil, nil)
		if err != nil {
			return tls.Certificate{}, err
		}
		return tls.X509KeyPair(cert, key)
	})
	// Handshakes are rare, so reading the files for each is the simplest way to follow their rotation.
	config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := tls.LoadX509KeyPair(filepath.Join(o.Dir, o.CertFile), filepath.Join(o.Dir, o.KeyFile))
		if errors.Is(err, fs.ErrNotExist) {
			certificate, err = selfSigned()
		}
		return &certificate, err
	}
	return config, nil
}
