package ignition

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"strings"
	"time"
	"uuid"

	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

// A token Secret, as the ignition server reads it.
const (
	isTokenAnnotation   = "hypershift.openshift.io/ignition-config"
	generatedAnnotation = "hypershift.openshift.io/last-token-generation-time"
	expiryAnnotation    = hyperv1.IgnitionServerTokenExpirationTimestampAnnotation

	tokenKey   = "token"
	releaseKey = "release"
	versionKey = "release-version"
	reasonKey  = "reason"
	messageKey = "message"
)

const (
	ownHashAnnotation = "karpenter.nodeworks.io/own-hash"
	// gracePeriod lets the instances that were launched with a token finish booting.
	gracePeriod = 2 * time.Hour
	maxConfig   = 16 << 20
)

// Content is what a token has the ignition server build.
type Content struct {
	*Config
	Release, Version string
}

// NewToken returns the token Secret of a generation that has none.
func (p Pool) NewToken(hash string, content Content, now time.Time) (*corev1.Secret, error) {
	guards, err := p.guards()
	if err != nil {
		return nil, err
	}
	if err := p.checkServerSettings(); err != nil {
		return nil, err
	}
	packed, err := pack(content.Text)
	if err != nil {
		return nil, err
	}
	token := &corev1.Secret{ObjectMeta: p.secretMeta(tokenPrefix, hash, content.Fingerprint), Data: guards}
	token.Annotations[isTokenAnnotation] = "true"
	token.Annotations[hcp.HostedClusterAnnotation] = p.inputs.Namespace + "/" + p.inputs.Name
	token.Annotations[generatedAnnotation] = now.UTC().Format(time.RFC3339)
	if hash == content.Fingerprint.Hash() {
		token.Annotations[ownHashAnnotation] = "true"
	}
	token.Data[tokenKey] = []byte(uuid.NewV4().String())
	token.Data[releaseKey], token.Data[versionKey] = []byte(content.Release), []byte(content.Version)
	token.Data[configKey], token.Data["os-stream"] = packed, []byte(release.OSStream)
	if emptied := p.Generation(hash).Token; emptied != nil {
		// Someone has taken the token out, so the Secret is filled again in place.
		refilled := emptied.DeepCopy()
		refilled.Annotations, refilled.Data = token.Annotations, token.Data
		return refilled, nil
	}
	return token, nil
}

func (p Pool) secretMeta(prefix, hash string, fingerprint Fingerprint) metav1.ObjectMeta {
	meta := p.inputs.Owned(p.secretName(prefix, hash))
	meta.Labels = map[string]string{karpenter.ManagedByKarpenterLabel: "true"}
	meta.Annotations = map[string]string{poolKey: p.qualifiedName()}
	if fingerprint != "" {
		meta.Annotations[FingerprintAnnotation] = string(fingerprint)
	}
	return meta
}

// KeepToken returns a copy of a token Secret that is in use, up to date. content is nil unless the
// generation is the wanted one. The token itself is the ignition server's, and the config never changes.
func (p Pool) KeepToken(existing *corev1.Secret, content *Content) *corev1.Secret {
	token := existing.DeepCopy()
	delete(token.Annotations, expiryAnnotation)
	// A guard whose input is missing stays as it is.
	guards, _ := p.guards()
	maps.Copy(token.Data, guards)
	if content != nil {
		metav1.SetMetaDataAnnotation(&token.ObjectMeta, FingerprintAnnotation, string(content.Fingerprint))
		token.Data[releaseKey] = []byte(content.Release)
	}
	return token
}

// IsToken tells a class's token Secret from its user data.
func IsToken(secret *corev1.Secret) bool { return strings.HasPrefix(secret.Name, tokenPrefix) }

// HasToken reports whether the generation has a token Secret that a node could use.
func (g Generation) HasToken() bool { return g.tokenValue(tokenKey) != "" }

// ExpireToken returns a copy of a token Secret that the ignition server will delete.
func ExpireToken(existing *corev1.Secret, now time.Time) *corev1.Secret {
	token := existing.DeepCopy()
	if !metav1.HasAnnotation(token.ObjectMeta, expiryAnnotation) {
		metav1.SetMetaDataAnnotation(&token.ObjectMeta, expiryAnnotation, now.Add(gracePeriod).UTC().Format(time.RFC3339))
	}
	return token
}

// guards returns the hashes without which the ignition server builds no payload: as many as are known, and why not all.
func (p Pool) guards() (map[string][]byte, error) {
	guards := map[string][]byte{}
	pullSecret, pullErr := p.inputs.SecretValue(hosted.PullSecret, corev1.DockerConfigJsonKey)
	if pullErr == nil {
		guards["pull-secret-hash"] = []byte(shortHash(pullSecret))
	}
	bundle, bundleErr := p.inputs.TrustedCertificates()
	if bundleErr == nil {
		guards["additional-trust-bundle-hash"] = []byte(shortHash(bundle))
	}
	settings, settingsErr := p.inputs.ConfigValue(hosted.ServerSettings, hosted.ServerSettingsHash)
	if settingsErr == nil {
		guards["hc-configuration-hash"] = []byte(settings)
	}
	return guards, errors.Join(pullErr, bundleErr, settingsErr)
}

// checkServerSettings refuses while the ignition server's copy of the cluster's settings is behind. The guard
// cannot tell, being copied from there, and the server would keep a payload of the old settings under the new hash.
func (p Pool) checkServerSettings() error {
	wanted := ptr.Deref(p.inputs.Spec.Configuration, hyperv1.ClusterConfiguration{})
	copies := p.inputs.ConfigMaps[hosted.ServerSettings].Data
	current := agrees(copies[hosted.ServerSettingsProxy], p.inputs.Proxy()) &&
		agrees(copies[hosted.ServerSettingsImage], ptr.Deref(wanted.Image, configv1.ImageSpec{}))
	if wanted.APIServer != nil && wanted.APIServer.TLSSecurityProfile != nil {
		current = current && agrees(copies[hosted.ServerSettingsAPI], struct {
			TLSSecurityProfile *configv1.TLSSecurityProfile `json:"tlsSecurityProfile"`
		}{wanted.APIServer.TLSSecurityProfile})
	}
	if !current {
		return condition.Refuse(v1.ReasonWaitingForInput, "waiting for HyperShift to copy the cluster's proxy, image and TLS settings to ConfigMap %s", hosted.ServerSettings)
	}
	return nil
}

// agrees is also true of a release that keeps no copy.
func agrees[Spec any](manifest string, wanted Spec) bool {
	var copied struct {
		Spec Spec `json:"spec"`
	}
	return manifest == "" || yaml.Unmarshal([]byte(manifest), &copied) != nil || equality.Semantic.DeepEqual(copied.Spec, wanted)
}

func pack(config string) ([]byte, error) {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := io.WriteString(writer, config)
	if err := errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendEncode(nil, compressed.Bytes()), nil
}

// config returns as much of the token's config as can be read.
func (g Generation) config() string {
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(g.tokenValue(configKey))))
	if err != nil {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(reader, maxConfig))
	return string(text)
}
