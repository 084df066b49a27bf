package serve

import (
	"crypto/tls"
	"errors"
	"path/filepath"

	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/shared/metricsauth"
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
	config.GetCertificate = metricsauth.CertificateFrom(logger, filepath.Join(o.Dir, o.CertFile), filepath.Join(o.Dir, o.KeyFile))
	return config, nil
}
