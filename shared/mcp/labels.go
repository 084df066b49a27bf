// Package mcp works with OpenShift's MachineConfigPools: it labels configs for a pool, finds pools,
// waits for their rollouts, and gives a single node a kubelet config of its own.
package mcp

import (
	"fmt"
	"maps"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// MachineConfigLabelKey is the label by which pools usually select MachineConfigs.
const MachineConfigLabelKey = "machineconfiguration.openshift.io/role"

// GetMachineConfigLabel returns the labels for a MachineConfig meant for the pool: a copy of its
// config selector's matchLabels or, if it has none, the role label with the pool's name.
func GetMachineConfigLabel(pool *mcfgv1.MachineConfigPool) map[string]string {
	if selector := pool.Spec.MachineConfigSelector; selector != nil && len(selector.MatchLabels) > 0 {
		return maps.Clone(selector.MatchLabels)
	}
	return map[string]string{MachineConfigLabelKey: pool.Name}
}

// NodeSelector returns the pool's node selector. A node that it matches may still belong to another pool: see PoolForNode.
func NodeSelector(pool *mcfgv1.MachineConfigPool) (labels.Selector, error) {
	return parseSelector(pool.Spec.NodeSelector, "nodeSelector of MachineConfigPool "+pool.Name)
}

// ConfigSelector returns the selector of the pool's MachineConfigs.
func ConfigSelector(pool *mcfgv1.MachineConfigPool) (labels.Selector, error) {
	return parseSelector(pool.Spec.MachineConfigSelector, "machineConfigSelector of MachineConfigPool "+pool.Name)
}

// SelectsKubeletConfig reports whether the KubeletConfig applies to the pool.
func SelectsKubeletConfig(pool *mcfgv1.MachineConfigPool, config *mcfgv1.KubeletConfig) (bool, error) {
	selector, err := parseSelector(config.Spec.MachineConfigPoolSelector, "machineConfigPoolSelector of KubeletConfig "+config.Name)
	return err == nil && selector.Matches(labels.Set(pool.Labels)), err
}

// parseSelector follows the machine config operator, for which an empty selector matches nothing.
func parseSelector(selector *metav1.LabelSelector, field string) (labels.Selector, error) {
	if selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return labels.Nothing(), nil
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, fmt.Errorf("reading the %s: %w", field, err)
	}
	return parsed, nil
}
