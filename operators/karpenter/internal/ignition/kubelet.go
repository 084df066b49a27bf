package ignition

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
)

// TaintConfigMap returns the kubelet settings of the classes that have none.
func TaintConfigMap(plane *hosted.Plane) (*corev1.ConfigMap, error) {
	manifest, err := karpenter.KarpenterTaintConfigManifest()
	return &corev1.ConfigMap{ObjectMeta: plane.Owned(karpenter.KarpenterTaintConfigMapName), Data: map[string]string{configKey: manifest}}, err
}

// KubeletConfigMap returns the kubelet settings of a class that has some.
func KubeletConfigMap(plane *hosted.Plane, class *v1.OpenshiftEC2NodeClass) (*corev1.ConfigMap, error) {
	meta := plane.Owned(karpenter.KarpenterNodeClassKubeletConfigName(class.Name))
	meta.Labels = map[string]string{karpenter.KarpenterNodeClassKubeletConfigLabel: "true"}
	manifest, err := karpenter.KubeletConfigManifest(meta.Name, class.Spec.Kubelet)
	return &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{configKey: manifest}}, err
}

// kubeletDocument returns one of the two, because the ignition server refuses two KubeletConfigs for a pool.
func kubeletDocument(plane *hosted.Plane, class *v1.OpenshiftEC2NodeClass) (*unstructured.Unstructured, error) {
	configMap, err := TaintConfigMap(plane)
	if !class.Spec.Kubelet.IsZero() {
		configMap, err = KubeletConfigMap(plane, class)
	}
	if err != nil {
		return nil, err
	}
	documents, err := splitDocuments(configMap.Data[configKey])
	if err != nil {
		return nil, err
	}
	return documents[0], nil
}

// kubeletSettings returns, as JSON with sorted keys, the settings that a user has a say in.
func kubeletSettings[T v1.KubeletConfiguration | map[string]any](settings T) (string, error) {
	text, err := json.Marshal(settings)
	if err != nil {
		return "", err
	}
	var fields map[string]any
	if err := json.Unmarshal(text, &fields); err != nil {
		return "", err
	}
	for key := range karpenter.KarpenterBaseTaintMap() {
		delete(fields, key)
	}
	text, err = json.Marshal(fields)
	return string(text), err
}

// lacksKubeletSettings reports whether a config, which HyperShift's operator may have written, is
// certainly not for the class's present settings. Any doubt gives false, which keeps the nodes.
func lacksKubeletSettings(config string, class *v1.OpenshiftEC2NodeClass) bool {
	documents, _ := splitDocuments(config)
	names := []string{karpenter.KarpenterTaintConfigMapName, karpenter.KarpenterNodeClassKubeletConfigName(class.Name)}
	for _, document := range documents {
		settings, found, _ := unstructured.NestedMap(document.Object, "spec", "kubeletConfig")
		if !found || !slices.Contains(names, document.GetName()) {
			continue
		}
		has, hasErr := kubeletSettings(settings)
		wants, wantsErr := kubeletSettings(class.Spec.Kubelet)
		return hasErr == nil && wantsErr == nil && has != wants
	}
	return false
}
