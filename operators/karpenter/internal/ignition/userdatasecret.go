package ignition

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"

	"github.com/coreos/ignition/v2/config/v3_2/types"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

const userDataKey = "value"

// UserDataSecret returns the user-data Secret of a generation that has a token. amis is by architecture, and
// endpoint is "" if it is not known. What the generation's user data already says fills in for missing inputs.
func (p Pool) UserDataSecret(generation Generation, amis map[string]string, endpoint string) (*corev1.Secret, error) {
	previous := generation.Value()
	wanted := pointer{
		endpoint: cmp.Or(endpoint, previous.endpoint(), p.endpointInUse()),
		proxy:    clusterProxy(p.inputs.Plane),
		pool:     p.qualifiedName(), hash: generation.Hash, token: generation.tokenValue(tokenKey),
	}
	if previous.Hash() == generation.Hash {
		// Another proxy makes another generation.
		wanted.proxy = previous.parse().Proxy
	}
	if wanted.endpoint == "" {
		return nil, condition.Refuse(v1.ReasonWaitingForInput,
			"waiting for status.ignitionEndpoint of the HostedCluster; an operator that serves one cluster and may not read that needs --ignition-endpoint")
	}
	if err := CheckEndpoint(wanted.endpoint); err != nil {
		return nil, condition.Refuse(v1.ReasonInvalidInput, "the ignition endpoint %q: %v", wanted.endpoint, err)
	}
	if authority, err := p.inputs.SecretValue(hosted.IgnitionCASecret, corev1.TLSCertKey); err == nil {
		wanted.authority = []types.Resource{{Source: dataURL(authority)}}
	} else if wanted.authority = previous.parse().Security.TLS.CertificateAuthorities; len(wanted.authority) == 0 {
		return nil, err
	}
	value, err := wanted.encode(previous)
	if err != nil {
		return nil, err
	}
	secret := &corev1.Secret{
		ObjectMeta: p.secretMeta(userDataPrefix, generation.Hash, generation.Fingerprint()),
		Data:       map[string][]byte{userDataKey: []byte(value), "disableTemplating": base64.StdEncoding.AppendEncode(nil, []byte("true"))},
	}
	for arch, ami := range amis {
		secret.Labels[karpenter.ArchToAMILabelKey(arch)] = ami
	}
	return secret, nil
}

// endpointInUse returns the endpoint that any class of the cluster has been given, or "".
func (p Pool) endpointInUse() string {
	for _, name := range slices.Sorted(maps.Keys(p.inputs.Secrets)) {
		if secret := p.inputs.Secrets[name]; ClassOf(secret) != "" && secret.Data[userDataKey] != nil {
			return UserData(secret.Data[userDataKey]).endpoint()
		}
	}
	return ""
}

// Value returns the generation's user data, or "".
func (g Generation) Value() UserData {
	if g.UserData == nil {
		return ""
	}
	return UserData(g.UserData.Data[userDataKey])
}

// AMIs returns the generation's boot images by architecture. It is empty without user data.
func (g Generation) AMIs() map[string]string {
	amis := map[string]string{}
	architectures, _ := karpenter.SupportedArchitectures(hyperv1.AWSPlatform)
	for _, arch := range architectures {
		if label := karpenter.ArchToAMILabelKey(arch); g.UserData != nil && g.UserData.Labels[label] != "" {
			amis[arch] = g.UserData.Labels[label]
		}
	}
	return amis
}
