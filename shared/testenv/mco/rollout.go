package mco

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/shared/node"
)

const (
	currentKey = constants.CurrentMachineConfigAnnotationKey
	desiredKey = constants.DesiredMachineConfigAnnotationKey
	stateKey   = constants.MachineConfigDaemonStateAnnotationKey
	reasonKey  = constants.MachineConfigDaemonReasonAnnotationKey
)

// members returns each pool's nodes in order of name.
func (w *world) members() map[string][]*corev1.Node {
	slices.SortFunc(w.nodes.Items, func(a, b corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	members := map[string][]*corev1.Node{}
	for i := range w.nodes.Items {
		if pool, _ := mcp.PoolForNode(w.pools.Items, &w.nodes.Items[i]); pool != nil {
			members[pool.Name] = append(members[pool.Name], &w.nodes.Items[i])
		}
	}
	return members
}

// roll tells as many nodes as may be unavailable to update, and reports the pool's status.
func (s *Simulator) roll(ctx context.Context, pool *mcfgv1.MachineConfigPool, nodes []*corev1.Node) error {
	target := pool.Spec.Configuration.Name
	if target == "" {
		return nil
	}
	for _, member := range nodes {
		// A new node is installed with the config that its pool has finished rolling out.
		if installed := cmp.Or(pool.Status.Configuration.Name, target); member.Annotations[currentKey] == "" {
			if err := s.annotate(ctx, member, map[string]string{currentKey: installed, desiredKey: installed, stateKey: constants.MachineConfigDaemonStateDone}); err != nil {
				return err
			}
		}
	}
	next := nextToUpdate(pool, nodes)
	if len(next) == 0 && equality.Semantic.DeepEqual(statusOf(pool, nodes), pool.Status) || !s.isDue(task{reporting, pool.Name}, s.options.Delay) {
		return nil
	}
	for _, member := range next {
		if err := s.annotate(ctx, member, map[string]string{desiredKey: target}); err != nil {
			return err
		}
	}
	pool.Status = statusOf(pool, nodes)
	return s.client.Status().Update(ctx, pool)
}

func nextToUpdate(pool *mcfgv1.MachineConfigPool, nodes []*corev1.Node) []*corev1.Node {
	if pool.Spec.Paused {
		return nil
	}
	limit, _ := intstr.GetScaledValueFromIntOrPercent(pool.Spec.MaxUnavailable, len(nodes), false)
	room := max(limit, 1)
	var candidates []*corev1.Node
	for _, member := range nodes {
		told := member.Annotations[desiredKey] == pool.Spec.Configuration.Name
		switch {
		case isUnavailable(member), told && isFailing(member):
			room--
		case !told:
			candidates = append(candidates, member)
		}
	}
	return candidates[:max(0, min(room, len(candidates)))]
}

func statusOf(pool *mcfgv1.MachineConfigPool, nodes []*corev1.Node) mcfgv1.MachineConfigPoolStatus {
	status := mcfgv1.MachineConfigPoolStatus{
		ObservedGeneration: pool.Generation, MachineCount: int32(len(nodes)),
		Configuration: pool.Status.Configuration, Conditions: slices.Clone(pool.Status.Conditions),
	}
	var failures []string
	for _, member := range nodes {
		if isDone(member) && member.Annotations[currentKey] == pool.Spec.Configuration.Name {
			status.UpdatedMachineCount++
			if isReady(member) {
				status.ReadyMachineCount++
			}
		}
		if isUnavailable(member) {
			status.UnavailableMachineCount++
		}
		if isFailing(member) {
			status.DegradedMachineCount++
			failures = append(failures, fmt.Sprintf("node %s: %s", member.Name, member.Annotations[reasonKey]))
		}
	}
	updated := status.ReadyMachineCount == status.MachineCount
	if updated {
		status.Configuration = pool.Spec.Configuration
	}
	renderFailed := mcp.HasCondition(pool, mcfgv1.MachineConfigPoolRenderDegraded, corev1.ConditionTrue)
	setCondition(&status, mcfgv1.MachineConfigPoolUpdated, updated, "")
	setCondition(&status, mcfgv1.MachineConfigPoolUpdating, !updated && !pool.Spec.Paused, "")
	setCondition(&status, mcfgv1.MachineConfigPoolNodeDegraded, len(failures) > 0, strings.Join(failures, ", "))
	setCondition(&status, mcfgv1.MachineConfigPoolDegraded, len(failures) > 0 || renderFailed, "")
	return status
}

func setCondition(status *mcfgv1.MachineConfigPoolStatus, kind mcfgv1.MachineConfigPoolConditionType, holds bool, message string) {
	condition := mcfgv1.MachineConfigPoolCondition{Type: kind, Status: corev1.ConditionFalse, Message: message, LastTransitionTime: metav1.Now()}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	for i, old := range status.Conditions {
		if old.Type == kind {
			if old.Status == condition.Status {
				condition.LastTransitionTime = old.LastTransitionTime
			}
			status.Conditions[i] = condition
			return
		}
	}
	status.Conditions = append(status.Conditions, condition)
}

func isReady(member *corev1.Node) bool {
	return node.IsNodeReady(member) && !member.Spec.Unschedulable
}

func isDone(member *corev1.Node) bool {
	return member.Annotations[currentKey] == member.Annotations[desiredKey] && member.Annotations[stateKey] == constants.MachineConfigDaemonStateDone
}

func isFailing(member *corev1.Node) bool {
	return member.Annotations[stateKey] == constants.MachineConfigDaemonStateDegraded
}

func isUnavailable(member *corev1.Node) bool {
	return !isReady(member) || !isDone(member) && !isFailing(member)
}
