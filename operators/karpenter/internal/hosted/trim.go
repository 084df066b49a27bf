package hosted

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
)

// A summary stands in a cache for a Secret that holds credentials we have no use for.
const (
	summaryType   = corev1.SecretType("karpenter.nodeworks.io/summary")
	summaryDigest = "digest"
	summaryServer = "server"
)

// Trim drops from an object of an HCP's namespace what is not read, so that a cache holds
// little more than the names of the control plane's other Secrets and ConfigMaps.
func Trim(item any) (any, error) {
	if object, ok := item.(client.Object); ok {
		object.SetManagedFields(nil)
	}
	switch object := item.(type) {
	case *corev1.Secret:
		return trimSecret(object), nil
	case *corev1.ConfigMap:
		return trimConfigMap(object), nil
	case *unstructured.Unstructured:
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		unstructured.RemoveNestedField(object.Object, "status", "conditions")
		unstructured.RemoveNestedField(object.Object, "status", "versionStatus", "availableUpdates")
		unstructured.RemoveNestedField(object.Object, "status", "versionStatus", "conditionalUpdates")
	}
	return item, nil
}

// Matters reports whether Trim left anything in a Secret or ConfigMap.
func Matters(object client.Object) bool {
	switch object := object.(type) {
	case *corev1.Secret:
		return len(object.Data) > 0 || len(object.Labels) > 0
	case *corev1.ConfigMap:
		return len(object.Data) > 0 || len(object.Labels) > 0
	}
	return true
}

func trimSecret(secret *corev1.Secret) *corev1.Secret {
	if secret.Type == summaryType || secret.Labels[karpenter.ManagedByKarpenterLabel] == "true" {
		return secret
	}
	trimmed := &corev1.Secret{ObjectMeta: operator.Identity(secret.ObjectMeta)}
	switch {
	case secret.Name == PullSecret:
		trimmed.Data = only(secret.Data, corev1.DockerConfigJsonKey)
	case secret.Name == IgnitionCASecret:
		trimmed.Data = only(secret.Data, corev1.TLSCertKey)
	case secret.Name == CredentialsSecret || strings.HasSuffix(secret.Name, kubeconfigNameSuffix) || secret.Data[KubeconfigKey] != nil:
		trimmed.Type, trimmed.Data = summaryType, map[string][]byte{summaryDigest: []byte(Digest(secret)), summaryServer: []byte(Server(secret))}
	}
	return trimmed
}

func trimConfigMap(configMap *corev1.ConfigMap) *corev1.ConfigMap {
	for _, label := range []string{CoreConfigLabel, TuningConfigLabel, karpenter.KarpenterNodeClassKubeletConfigLabel} {
		if configMap.Labels[label] == "true" {
			return configMap
		}
	}
	trimmed := &corev1.ConfigMap{ObjectMeta: operator.Identity(configMap.ObjectMeta)}
	switch configMap.Name {
	case karpenter.KarpenterTaintConfigMapName, karpenter.KarpenterSubnetsConfigMapName:
		return configMap
	case TrustBundle:
		trimmed.Data = only(configMap.Data, TrustBundleKey)
	case ServerSettings:
		trimmed.Data = only(configMap.Data, ServerSettingsHash, ServerSettingsProxy, ServerSettingsImage, ServerSettingsAPI)
	}
	return trimmed
}

func only[V any](data map[string]V, keys ...string) map[string]V {
	kept := map[string]V{}
	for _, key := range keys {
		if value, found := data[key]; found {
			kept[key] = value
		}
	}
	return kept
}

// Digest identifies the content of a Secret, trimmed or not. It is "" for nil.
func Digest(secret *corev1.Secret) string {
	if secret == nil {
		return ""
	}
	if secret.Type == summaryType {
		return string(secret.Data[summaryDigest])
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", secret.Data))
	return hex.EncodeToString(sum[:8])
}

// Server returns the URL in a Secret's kubeconfig, trimmed or not, or "" if there is none.
func Server(secret *corev1.Secret) string {
	if secret == nil {
		return ""
	}
	if secret.Type == summaryType {
		return string(secret.Data[summaryServer])
	}
	config, err := clientcmd.Load(secret.Data[KubeconfigKey])
	if err != nil {
		return ""
	}
	if current := config.Contexts[config.CurrentContext]; current != nil && config.Clusters[current.Cluster] != nil {
		return config.Clusters[current.Cluster].Server
	}
	return ""
}
