package mcp

import (
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// The pools that every OpenShift cluster has. The machine config operator treats all others as custom.
const (
	MasterPool = "master"
	WorkerPool = "worker"
)

// NodeRolePrefix begins the label that puts a node in a pool, by convention.
const NodeRolePrefix = "node-role.kubernetes.io/"

const (
	workerPrecedence = iota
	customPrecedence
	masterPrecedence
)

// Precedence ranks pools that select the same node, which belongs to the highest: master, a custom pool, worker.
func Precedence(poolName string) int {
	switch poolName {
	case MasterPool:
		return masterPrecedence
	case WorkerPool:
		return workerPrecedence
	default:
		return customPrecedence
	}
}

// PoolForNode returns the element of pools that configures the node, or nil if none does, as for a Windows node.
// A node that two custom pools select is in no pool, and that is an error.
func PoolForNode(pools []mcfgv1.MachineConfigPool, node *corev1.Node) (*mcfgv1.MachineConfigPool, error) {
	if isWindows(node) {
		return nil, nil
	}
	var best *mcfgv1.MachineConfigPool
	var custom []string
	for i := range pools {
		pool := &pools[i]
		selector, err := NodeSelector(pool)
		if err != nil {
			return nil, err
		}
		if !selector.Matches(labels.Set(node.Labels)) {
			continue
		}
		if Precedence(pool.Name) == customPrecedence {
			custom = append(custom, pool.Name)
		}
		if best == nil || Precedence(pool.Name) > Precedence(best.Name) {
			best = pool
		}
	}
	if len(custom) > 1 {
		slices.Sort(custom)
		return nil, fmt.Errorf("node %s is in no pool, because several custom pools select it: %s", node.Name, strings.Join(custom, ", "))
	}
	return best, nil
}

func isWindows(node *corev1.Node) bool {
	return node.Labels[corev1.LabelOSStable] == string(corev1.Windows)
}
