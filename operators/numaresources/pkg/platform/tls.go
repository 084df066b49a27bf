package platform

import (
	"context"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/crypto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// TLS is the cluster's TLS security profile in Go's names. The zero value leaves each server its defaults.
type TLS struct {
	MinVersion   string
	CipherSuites []string
}

// Args returns the flags <prefix>min-version and <prefix>cipher-suites, as far as they have a value.
func (t TLS) Args(prefix string) []string {
	var args []string
	if t.MinVersion != "" {
		args = append(args, prefix+"min-version="+t.MinVersion)
	}
	if len(t.CipherSuites) > 0 {
		args = append(args, prefix+"cipher-suites="+strings.Join(t.CipherSuites, ","))
	}
	return args
}

func readTLS(ctx context.Context, cluster client.Reader) (TLS, error) {
	var server configv1.APIServer
	err := cluster.Get(ctx, client.ObjectKey{Name: ConfigName}, &server)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return TLS{}, nil
	}
	if err != nil {
		return TLS{}, fmt.Errorf("reading APIServer %s: %w", ConfigName, err)
	}
	spec := configv1.TLSProfiles[configv1.TLSProfileIntermediateType]
	if profile := server.Spec.TLSSecurityProfile; profile != nil {
		if named, ok := configv1.TLSProfiles[profile.Type]; ok {
			spec = named
		} else if profile.Custom != nil {
			spec = &profile.Custom.TLSProfileSpec
		}
	}
	if _, err := crypto.TLSVersion(string(spec.MinTLSVersion)); err != nil {
		return TLS{}, fmt.Errorf("APIServer %s: spec.tlsSecurityProfile.custom.minTLSVersion: %w", ConfigName, err)
	}
	settings := TLS{MinVersion: string(spec.MinTLSVersion)}
	if spec.MinTLSVersion != configv1.VersionTLS13 { // whose suites Go does not let anyone choose
		settings.CipherSuites = crypto.OpenSSLToIANACipherSuites(spec.Ciphers)
	}
	return settings, nil
}
