package karpenter

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
)

// KarpenterBaseTaints keep pods off a new node until Karpenter has labelled it.
var KarpenterBaseTaints = []corev1.Taint{{Key: "karpenter.sh/unregistered", Value: "true", Effect: corev1.TaintEffectNoExecute}}

// KarpenterBaseTaintMap returns the kubelet settings that register a node with KarpenterBaseTaints. The caller may change them.
//
//nolint:revive // HyperShift's name.
func KarpenterBaseTaintMap() map[string]any {
	var taints []any
	for _, taint := range KarpenterBaseTaints {
		taints = append(taints, map[string]any{"key": taint.Key, "value": taint.Value, "effect": string(taint.Effect)})
	}
	return map[string]any{"registerWithTaints": taints}
}

// KarpenterTaintConfigManifest returns the KubeletConfig of the classes that have no kubelet settings.
//
//nolint:revive // HyperShift's name.
func KarpenterTaintConfigManifest() (string, error) {
	return KubeletConfigManifest(KarpenterTaintConfigMapName, v1.KubeletConfiguration{})
}

// KubeletConfigManifest returns, as YAML, a KubeletConfig with the settings and the base taints, which win.
func KubeletConfigManifest(name string, settings v1.KubeletConfiguration) (string, error) {
	settings.Other = maps.Collect(maps.All(settings.Other))
	for key, value := range KarpenterBaseTaintMap() {
		text, err := json.Marshal(value)
		if err != nil {
			return "", fmt.Errorf("encoding the base taints: %w", err)
		}
		settings.Other[key] = text
	}
	// The machine config operator's own type would add a null time and an empty status.
	text, err := yaml.Marshal(struct {
		APIVersion string                             `json:"apiVersion"`
		Kind       string                             `json:"kind"`
		Metadata   map[string]string                  `json:"metadata"`
		Spec       map[string]v1.KubeletConfiguration `json:"spec"`
	}{"machineconfiguration.openshift.io/v1", "KubeletConfig", map[string]string{"name": name}, map[string]v1.KubeletConfiguration{"kubeletConfig": settings}})
	if err != nil {
		return "", fmt.Errorf("encoding KubeletConfig %s: %w", name, err)
	}
	return strings.TrimSuffix(string(text), "\n"), nil
}
