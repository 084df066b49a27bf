package ignition

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
)

const (
	// FingerprintAnnotation is on both Secrets of a generation. They are where it is kept, and not
	// the class, because the hosted cluster's users must have no say in what the ignition server runs.
	FingerprintAnnotation = "karpenter.nodeworks.io/fingerprint"
	// poolKey is an annotation of Secrets and a label of ConfigMaps.
	poolKey = "hypershift.openshift.io/nodePool"

	tokenPrefix    = "token-"
	userDataPrefix = "user-data-"
)

var hashPattern = regexp.MustCompile(`^[0-9a-f]{8}$`)

// IsHash reports whether text has the form of a config's hash.
func IsHash(text string) bool { return hashPattern.MatchString(text) }

// Pool is a class as the ignition server knows it.
type Pool struct {
	inputs *hosted.Inputs
	class  *v1.OpenshiftEC2NodeClass
	name   string
}

// NewPool returns the pool of a class, of which only the name is needed to find its Secrets.
func NewPool(inputs *hosted.Inputs, class *v1.OpenshiftEC2NodeClass) Pool {
	return Pool{inputs: inputs, class: class, name: karpenter.KarpenterNodePoolName(class)}
}

// ClassOf returns the name of the class that a Secret belongs to, or "".
func ClassOf(secret *corev1.Secret) string {
	_, pool, _ := strings.Cut(secret.Annotations[poolKey], "/")
	class, isOurs := strings.CutSuffix(pool, karpenter.KarpenterNodePoolName(&v1.OpenshiftEC2NodeClass{}))
	if !isOurs || secret.Labels[karpenter.ManagedByKarpenterLabel] != "true" {
		return ""
	}
	return class
}

// Generation is one config of a pool, with whichever of its Secrets exist.
type Generation struct {
	Hash            string
	Token, UserData *corev1.Secret
}

// Generation returns the generation that has a hash.
func (p Pool) Generation(hash string) Generation {
	find := func(prefix string) *corev1.Secret {
		if secret := p.inputs.Secrets[p.secretName(prefix, hash)]; secret != nil && secret.Labels[karpenter.ManagedByKarpenterLabel] == "true" {
			return secret
		}
		return nil
	}
	return Generation{Hash: hash, Token: find(tokenPrefix), UserData: find(userDataPrefix)}
}

// Generations returns those that have a Secret, by hash.
func (p Pool) Generations() []Generation {
	found := map[string]Generation{}
	for name := range p.inputs.Secrets {
		_, hash, _ := strings.CutLast(name, "-")
		if name != p.secretName(tokenPrefix, hash) && name != p.secretName(userDataPrefix, hash) {
			continue
		}
		if generation := p.Generation(hash); generation.Exists() {
			found[hash] = generation
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Generation) int { return strings.Compare(a.Hash, b.Hash) })
}

func (p Pool) secretName(prefix, hash string) string { return prefix + p.name + "-" + hash }

func (p Pool) qualifiedName() string { return p.inputs.Namespace + "/" + p.name }

// Choose returns the generation for a config. That is current whenever it can be: also if
// HyperShift's operator made it, unless the class has since been given another version or kubelet settings.
func (p Pool) Choose(config *Config, version string, current Generation) Generation {
	if current.Hash != "" && current.Fingerprint() == "" {
		if current.Token == nil || current.Version() == version && !lacksKubeletSettings(current.config(), p.class) {
			return current
		}
	}
	for _, generation := range append([]Generation{current}, p.Generations()...) {
		if generation.Fingerprint() == config.Fingerprint {
			return generation
		}
	}
	return p.Generation(config.Fingerprint.Hash())
}

// Exists reports whether the generation has a Secret.
func (g Generation) Exists() bool { return g.Token != nil || g.UserData != nil }

// Fingerprint is "" until this operator has made or adopted the generation.
func (g Generation) Fingerprint() Fingerprint {
	for _, secret := range []*corev1.Secret{g.Token, g.UserData} {
		if secret != nil && secret.Annotations[FingerprintAnnotation] != "" {
			return parseFingerprint(secret.Annotations[FingerprintAnnotation])
		}
	}
	return ""
}

// HasOwnHash reports whether this operator chose the hash, which HyperShift's would then not arrive at.
func (g Generation) HasOwnHash() bool {
	return g.Token != nil && g.Token.Annotations[ownHashAnnotation] == "true"
}

// Release returns the release image, or "" without a token.
func (g Generation) Release() string { return g.tokenValue(releaseKey) }

// Version returns the release's version, or "" without a token.
func (g Generation) Version() string { return g.tokenValue(versionKey) }

// Built reports whether the ignition server has a payload.
func (g Generation) Built() bool { return g.tokenValue(reasonKey) == hyperv1.AsExpectedReason }

// Rejection returns why the ignition server has no payload, or "" if it has not said so.
func (g Generation) Rejection() string {
	if g.Built() || g.tokenValue(reasonKey) == "" {
		return ""
	}
	return g.tokenValue(reasonKey) + ": " + g.tokenValue(messageKey)
}

func (g Generation) tokenValue(key string) string {
	if g.Token == nil {
		return ""
	}
	return string(g.Token.Data[key])
}
