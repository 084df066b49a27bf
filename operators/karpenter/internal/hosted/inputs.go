package hosted

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

// What HyperShift keeps in an HCP's namespace.
const (
	PullSecret        = "pull-secret"
	IgnitionCASecret  = "ignition-server-ca-cert"
	CredentialsSecret = "karpenter-credentials"
	TrustBundle       = "user-ca-bundle"
	TrustBundleKey    = "ca-bundle.crt"
	// ServerSettings is the ConfigMap from which the ignition server takes the cluster's settings.
	ServerSettings       = "machine-config-server"
	ServerSettingsHash   = "configuration-hash"
	ServerSettingsProxy  = "cluster-proxy-01-config.yaml"
	ServerSettingsImage  = "image-config.yaml"
	ServerSettingsAPI    = "cluster-apiserver-config.yaml"
	KubeconfigKey        = "kubeconfig"
	CoreConfigLabel      = "hypershift.openshift.io/core-ignition-config"
	TuningConfigLabel    = "hypershift.openshift.io/nto-generated-machine-config" //nolint:misspell // The node tuning operator.
	kubeconfigNameSuffix = "-kubeconfig"
)

// Inputs is the content of an HCP's namespace. The objects may be a cache's own, and must not be changed.
type Inputs struct {
	*Plane
	Secrets    map[string]*corev1.Secret
	ConfigMaps map[string]*corev1.ConfigMap
}

// Read returns the Secrets and ConfigMaps beside an HCP.
func Read(ctx context.Context, reader client.Reader, plane *Plane) (*Inputs, error) {
	inputs := &Inputs{Plane: plane, Secrets: map[string]*corev1.Secret{}, ConfigMaps: map[string]*corev1.ConfigMap{}}
	var secrets corev1.SecretList
	var configMaps corev1.ConfigMapList
	for _, list := range []client.ObjectList{&secrets, &configMaps} {
		if err := reader.List(ctx, list, client.InNamespace(plane.Namespace), client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("reading namespace %s: %w", plane.Namespace, err)
		}
	}
	for i := range secrets.Items {
		inputs.Secrets[secrets.Items[i].Name] = &secrets.Items[i]
	}
	for i := range configMaps.Items {
		inputs.ConfigMaps[configMaps.Items[i].Name] = &configMaps.Items[i]
	}
	return inputs, nil
}

// SecretValue returns a key of a Secret, or a RefusalError that names what is missing.
func (in *Inputs) SecretValue(name, key string) ([]byte, error) {
	if secret := in.Secrets[name]; secret != nil && len(secret.Data[key]) > 0 {
		return secret.Data[key], nil
	}
	return nil, condition.Refuse(v1.ReasonWaitingForInput, "waiting for key %s of Secret %s/%s", key, in.Namespace, name)
}

// ConfigValue returns a key of a ConfigMap, or a RefusalError that names what is missing.
func (in *Inputs) ConfigValue(name, key string) (string, error) {
	if configMap := in.ConfigMaps[name]; configMap != nil && configMap.Data[key] != "" {
		return configMap.Data[key], nil
	}
	return "", condition.Refuse(v1.ReasonWaitingForInput, "waiting for key %s of ConfigMap %s/%s", key, in.Namespace, name)
}

// TrustedCertificates returns the cluster's additional trust bundle, or "" if it has none.
func (in *Inputs) TrustedCertificates() (string, error) {
	if in.Spec.AdditionalTrustBundle == nil {
		return "", nil
	}
	return in.ConfigValue(TrustBundle, TrustBundleKey)
}

// Labelled returns the ConfigMaps on which a label is "true", by name.
func (in *Inputs) Labelled(label string) []*corev1.ConfigMap {
	var found []*corev1.ConfigMap
	for _, name := range slices.Sorted(maps.Keys(in.ConfigMaps)) {
		if in.ConfigMaps[name].Labels[label] == "true" {
			found = append(found, in.ConfigMaps[name])
		}
	}
	return found
}

// KarpenterKubeconfig names the Secret with which Karpenter reaches the hosted cluster.
func (p *Plane) KarpenterKubeconfig() string { return p.Spec.InfraID + kubeconfigNameSuffix }
