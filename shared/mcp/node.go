package mcp

import (
	"cmp"
	"context"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"

	readiness "github.com/nodeworks-operators/nodeworks/shared/node"
)

const (
	currentConfigKey = constants.CurrentMachineConfigAnnotationKey
	desiredConfigKey = constants.DesiredMachineConfigAnnotationKey
	stateKey         = constants.MachineConfigDaemonStateAnnotationKey
)

// IsNodeDone reports whether the node runs the config that the pool now names, and has nothing more to do.
func IsNodeDone(node *corev1.Node, pool *mcfgv1.MachineConfigPool) bool {
	return isIdle(node) && node.Annotations[currentConfigKey] == pool.Spec.Configuration.Name
}

func isIdle(node *corev1.Node) bool {
	return node.Annotations[stateKey] == constants.MachineConfigDaemonStateDone && node.Annotations[currentConfigKey] == node.Annotations[desiredConfigKey]
}

func isInService(node *corev1.Node) bool {
	return readiness.IsNodeReady(node) && !node.Spec.Unschedulable
}

// failureOf returns why the node's update failed, or nothing.
func failureOf(node *corev1.Node) string {
	state := node.Annotations[stateKey]
	if state != constants.MachineConfigDaemonStateDegraded && state != constants.MachineConfigDaemonStateUnreconcilable {
		return ""
	}
	return cmp.Or(node.Annotations[constants.MachineConfigDaemonReasonAnnotationKey], state)
}

// awaitNode waits until the node is done in the pool. The pool's status cannot tell: it is Updated while it counts no node.
// knownFailure is the node's failure from before the change, which it goes on showing until its daemon tries the new config.
func (t *tuning) awaitNode(ctx context.Context, poolName, knownFailure string) error {
	var largest int32
	return await(ctx, t.cluster, t.options, step{
		timeout: t.options.rolloutTimeout(largest),
		watches: []watched{{nodeKind, t.node}, {kind: poolKind}},
		look: func(ctx context.Context) (observation, error) {
			node, _, pools, err := t.readNode(ctx)
			if err != nil {
				return finished, err
			}
			pool, err := PoolForNode(pools, node)
			if err != nil || pool == nil || pool.Name != poolName {
				return finished, cmp.Or(err, fmt.Errorf("node %s is no longer in pool %s", t.node, poolName))
			}
			if failureOf(node) != knownFailure {
				knownFailure = ""
			}
			largest = max(largest, pool.Status.MachineCount)
			seen, err := lookAtNode(node, pool, knownFailure)
			seen.Pools, seen.timeout = []PoolState{StateOf(pool)}, t.options.rolloutTimeout(largest)
			return seen, err
		},
	})
}

func lookAtNode(node *corev1.Node, pool *mcfgv1.MachineConfigPool, knownFailure string) (observation, error) {
	state, failure := StateOf(pool), failureOf(node)
	told := node.Annotations[desiredConfigKey] == state.Config
	switch {
	case IsNodeDone(node, pool) && readiness.IsNodeReady(node):
		return finished, nil
	case !told && pool.Spec.Paused:
		state.Phase, state.Reason = Paused, pausedReason
		return finished, state.stalled()
	case failure != "" && failure == knownFailure:
		return pending("node %s has yet to recover from: %s", node.Name, failure), nil
	case told && failure != "":
		return finished, fmt.Errorf("node %s is %w: %s", node.Name, ErrDegraded, failure)
	case told:
		return pending("node %s is updating to %s", node.Name, state.Config), nil
	case state.Phase == Degraded && failure == "":
		return finished, state.stalled()
	default:
		return pending("node %s is waiting for its turn in pool %s", node.Name, pool.Name), nil
	}
}
