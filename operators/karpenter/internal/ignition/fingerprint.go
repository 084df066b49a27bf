package ignition

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
)

// fingerprintScheme must change whenever fingerprintOf does. A Secret with another scheme's
// fingerprint is then adopted as HyperShift's would be, and keeps its hash.
const fingerprintScheme = "1:"

// Fingerprint changes exactly when a class's nodes must be replaced. It covers what the config is
// made from, not how it is written, so that a new version of this operator leaves it alone.
type Fingerprint string

// Hash returns the name of a config that has no name yet. HyperShift's operator would choose another.
func (f Fingerprint) Hash() string { return shortHash(string(f)) }

func parseFingerprint(text string) Fingerprint {
	if !strings.HasPrefix(text, fingerprintScheme) {
		return ""
	}
	return Fingerprint(text)
}

// shortHash is HyperShift's, which the ignition server checks the guards with: FNV-1a of a value as Go prints it.
func shortHash[T string | []byte](value T) string {
	hash := fnv.New32a()
	fmt.Fprint(hash, value)
	return fmt.Sprintf("%08x", hash.Sum32())
}

func fingerprintOf(source Source, supplied []*unstructured.Unstructured, proxy apiProxy) (Fingerprint, error) {
	version, err := release.ParseVersion(source.Release.Version)
	if err != nil {
		return "", err
	}
	kubelet, err := kubeletSettings(source.Class.Spec.Kubelet)
	if err != nil {
		return "", err
	}
	facts := []string{
		"version " + version.String(),
		"pull secret " + source.Spec.PullSecret.Name,
		"kubelet " + kubelet,
		fmt.Sprintf("api %s %s %s", proxy.listen, proxy.target, proxy.via),
		"haproxy " + source.Release.Components[release.HAProxyComponent],
	}
	if bundle := source.Spec.AdditionalTrustBundle; bundle != nil {
		facts = append(facts, "trust bundle "+bundle.Name)
	}
	if cluster := source.Proxy(); cluster.HTTPProxy != "" || cluster.HTTPSProxy != "" {
		facts = append(facts, "networks "+strings.Join(networks(source.Plane), " "))
	}
	settings := map[string]json.RawMessage{"proxy": source.NodeSettings.Proxy, "image": source.NodeSettings.Image}
	if version.NodesTakeTLSProfile() {
		settings["tls"] = source.NodeSettings.APIServer.TLSSecurityProfile
	}
	text, err := essence(settings)
	if err != nil {
		return "", err
	}
	facts = append(facts, "settings "+text)
	for _, document := range supplied {
		if text, err = essence(document.Object); err != nil {
			return "", err
		}
		facts = append(facts, "document "+text)
	}
	slices.Sort(facts)
	return Fingerprint(fmt.Sprintf("%s%x", fingerprintScheme, sha256.Sum256([]byte(strings.Join(facts, "\n"))))), nil
}

// essence returns a value as JSON with sorted keys, and without the empty fields that come and go with the Go types of its writer.
func essence[T map[string]json.RawMessage | map[string]any](value T) (string, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	var tree any
	if err := json.Unmarshal(text, &tree); err != nil {
		return "", err
	}
	dropEmpty(tree)
	text, err = json.Marshal(tree)
	return string(text), err
}

// dropEmpty removes empty fields at any depth, and reports whether the node is then empty itself.
func dropEmpty(node any) bool {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			if dropEmpty(child) {
				delete(node, key)
			}
		}
		return len(node) == 0
	case []any:
		for _, item := range node {
			dropEmpty(item)
		}
		return len(node) == 0
	}
	return node == nil || node == ""
}
