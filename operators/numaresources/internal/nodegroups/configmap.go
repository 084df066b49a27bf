package nodegroups

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/exporterconfig"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

func podPatterns(excludes []numav1.NamespacedName) []exporterconfig.PodPattern {
	var patterns []exporterconfig.PodPattern
	for _, exclude := range excludes {
		patterns = append(patterns, exporterconfig.PodPattern{NamespacePattern: exclude.Namespace, NamePattern: exclude.Name})
	}
	return patterns
}

func validatePodExcludes(excludes []numav1.NamespacedName) error {
	for i, pattern := range podPatterns(excludes) {
		if (exporterconfig.Config{PodExclude: []exporterconfig.PodPattern{pattern}}).Validate() != nil {
			return condition.Refuse(numav1.ReasonInvalidSpec,
				"spec.podExcludes[%d]: namespace %q or name %q is not a glob; close each [ or escape it", i, pattern.NamespacePattern, pattern.NamePattern)
		}
	}
	return nil
}

func (in *inputs) configMapFor(instance *numav1.NUMAResourcesOperator, pool *poolPlan) (*corev1.ConfigMap, error) {
	settings, err := in.kubeletSettings(pool.Pool)
	if err != nil {
		return nil, condition.Refuse(numav1.ReasonInvalidKubeletConfig, "%v", err)
	}
	config, err := yaml.Marshal(exporterconfig.Config{Kubelet: settings, PodExclude: podPatterns(instance.Spec.PodExcludes)})
	if err != nil {
		return nil, fmt.Errorf("encoding the exporter's config: %w", err)
	}
	configMap := &corev1.ConfigMap{
		Namespace: in.namespace, Name: pool.daemonSet.Name, Labels: map[string]string{rte.InstanceLabel: instance.Name},
		Data: map[string]string{exporterconfig.FileName: string(config)},
	}
	if len(validation.IsValidLabelValue(pool.Name)) == 0 {
		configMap.Labels[topology.PoolLabel] = pool.Name
	}
	if in.kubeletCA != "" {
		configMap.Data[rte.KubeletCAKey] = in.kubeletCA
	}
	return configMap, nil
}
