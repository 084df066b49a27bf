package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/crypto"
)

// TLSProfileField is where an HCP sets TLS for its control plane.
const TLSProfileField = "spec.configuration.apiServer.tlsSecurityProfile"

// http2Suites are the suites of which an HTTP/2 server below TLS 1.3 must offer one.
var http2Suites = []string{"TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"}

var errNoHTTP2Suite = errors.New("below TLS 1.3 the scheduler starts only with ECDHE-RSA-AES128-GCM-SHA256 or " +
	"ECDHE-ECDSA-AES128-GCM-SHA256 among its ciphers; add one, or set minTLSVersion to VersionTLS13")

// MinTLSVersion returns the lowest version of TLS that the HCP's profile allows, such as VersionTLS12.
func (p *KubeSchedulerParams) MinTLSVersion() string {
	spec, _ := p.tlsProfile()
	return string(spec.MinTLSVersion)
}

// CipherSuites returns the IANA names of the profile's suites that the scheduler can be told to use,
// in the profile's order. Those of TLS 1.3 are always on, so they are left out.
func (p *KubeSchedulerParams) CipherSuites() []string {
	spec, _ := p.tlsProfile()
	return slices.DeleteFunc(crypto.OpenSSLToIANACipherSuites(spec.Ciphers), func(suite string) bool { return !usable(suite) })
}

// IgnoredCiphers returns the names in a Custom profile that the scheduler will not offer.
func (p *KubeSchedulerParams) IgnoredCiphers() []string {
	spec, _ := p.tlsProfile()
	if p.APIServer == nil || p.APIServer.TLSSecurityProfile == nil || p.APIServer.TLSSecurityProfile.Type != configv1.TLSProfileCustomType {
		return nil
	}
	alwaysOn := configv1.TLSProfiles[configv1.TLSProfileModernType].Ciphers
	return slices.DeleteFunc(slices.Clone(spec.Ciphers), func(name string) bool {
		return slices.Contains(alwaysOn, name) ||
			spec.MinTLSVersion != configv1.VersionTLS13 && slices.ContainsFunc(crypto.OpenSSLToIANACipherSuites([]string{name}), usable)
	})
}

// usable reports whether a suite has forward secrecy and a cipher that Go counts as secure.
func usable(suite string) bool {
	_, err := crypto.CipherSuite(suite)
	return err == nil && strings.HasPrefix(suite, "TLS_ECDHE_") && !strings.HasSuffix(suite, "_CBC_SHA256") &&
		(strings.Contains(suite, "_WITH_AES_") || strings.Contains(suite, "_WITH_CHACHA20_"))
}

// tlsProfile resolves the HCP's profile. With an error it still returns the default, Intermediate.
func (p *KubeSchedulerParams) tlsProfile() (*configv1.TLSProfileSpec, error) {
	intermediate := configv1.TLSProfiles[configv1.TLSProfileIntermediateType]
	if p.APIServer == nil || p.APIServer.TLSSecurityProfile == nil || p.APIServer.TLSSecurityProfile.Type == "" {
		return intermediate, nil
	}
	profile := p.APIServer.TLSSecurityProfile
	if profile.Type == configv1.TLSProfileCustomType {
		if profile.Custom == nil {
			return intermediate, errors.New("type Custom needs the field custom")
		}
		return &profile.Custom.TLSProfileSpec, nil
	}
	if spec, ok := configv1.TLSProfiles[profile.Type]; ok {
		return spec, nil
	}
	return intermediate, fmt.Errorf("type %q is not Old, Intermediate, Modern or Custom", profile.Type)
}

func (p *KubeSchedulerParams) validateTLS() error {
	spec, err := p.tlsProfile()
	suites := p.CipherSuites()
	if err == nil {
		_, err = tlsFlags(p.MinTLSVersion(), suites)
	}
	if err == nil && len(suites) == 0 && spec.MinTLSVersion != configv1.VersionTLS13 {
		// Given no suite, the scheduler would offer its defaults, which nobody asked for.
		err = fmt.Errorf("none of the ciphers is usable: %w", errNoHTTP2Suite)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", TLSProfileField, err)
	}
	return nil
}

// tlsFlags returns the scheduler's TLS flags, or an error for values that it would exit on.
func tlsFlags(minVersion string, suites []string) ([]string, error) {
	var flags []string
	if minVersion != "" {
		if _, err := crypto.TLSVersion(minVersion); err != nil {
			return nil, fmt.Errorf("minTLSVersion %q is not one of %v", minVersion, crypto.ValidTLSVersions())
		}
		flags = append(flags, "--tls-min-version="+minVersion)
	}
	if len(suites) == 0 || minVersion == string(configv1.VersionTLS13) {
		return flags, nil
	}
	for _, suite := range suites {
		if !usable(suite) {
			return nil, fmt.Errorf("%q is not the IANA name of an ECDHE suite with AES-GCM, ChaCha20 or AES-CBC-SHA", suite)
		}
	}
	if !slices.ContainsFunc(suites, func(suite string) bool { return slices.Contains(http2Suites, suite) }) {
		return nil, errNoHTTP2Suite
	}
	return append(flags, "--tls-cipher-suites="+strings.Join(suites, ",")), nil
}
