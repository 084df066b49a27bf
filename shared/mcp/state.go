package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
)

// Phase is where a pool stands.
type Phase string

const (
	// Updated means that every node is ready and runs the config that the pool now names.
	Updated Phase = "Updated"
	// Updating includes a pool whose status is older than its spec.
	Updating Phase = "Updating"
	// Paused means paused with work pending. A paused pool with none is Updated.
	Paused Phase = "Paused"
	// Degraded means that rendering, an image build or a node has failed.
	Degraded Phase = "Degraded"
)

// Fix says what to do about a phase. It is empty where nothing is needed, or the state's Reason says so itself.
func (p Phase) Fix() string {
	if p != Degraded {
		return ""
	}
	return "Correct or remove the MachineConfig or KubeletConfig at fault. For a node that is named, read the log of its machine-config-daemon"
}

const pausedReason = "work is pending until spec.paused is set to false"

// degradedConditions are those that Degraded sums up, and it last, since it often has no message.
var degradedConditions = []mcfgv1.MachineConfigPoolConditionType{
	mcfgv1.MachineConfigPoolNodeDegraded, mcfgv1.MachineConfigPoolRenderDegraded,
	mcfgv1.MachineConfigPoolImageBuildDegraded, mcfgv1.MachineConfigPoolPinnedImageSetsDegraded,
	mcfgv1.MachineConfigPoolDegraded,
}

// PoolState is a pool's status, judged against its spec.
type PoolState struct {
	Name  string `json:"name"`
	Phase Phase  `json:"phase"`
	// Config is the rendered MachineConfig that the pool's nodes are to run.
	Config          string `json:"config,omitempty"`
	Machines        int32  `json:"machines"`
	UpdatedMachines int32  `json:"updatedMachines"`
	ReadyMachines   int32  `json:"readyMachines"`
	// Reason says why a pool is Degraded, in the machine config operator's words, or Paused.
	Reason string `json:"reason,omitempty"`
}

// StateOf judges a pool. Its Updated condition alone misleads: that stays True
// for some seconds after the config has changed, and when rendering has failed.
func StateOf(pool *mcfgv1.MachineConfigPool) PoolState {
	status := &pool.Status
	state := PoolState{
		Name: pool.Name, Phase: Updating, Config: pool.Spec.Configuration.Name,
		Machines: status.MachineCount, UpdatedMachines: status.UpdatedMachineCount, ReadyMachines: status.ReadyMachineCount,
	}
	switch reason := degradedReason(pool); {
	case reason != "":
		state.Phase, state.Reason = Degraded, reason
	case status.ObservedGeneration < pool.Generation:
		// Pausing raises the generation too, so whether work is pending is not known yet.
	case isRolledOut(pool):
		state.Phase = Updated
	case pool.Spec.Paused && !HasCondition(pool, mcfgv1.MachineConfigPoolUpdated, corev1.ConditionTrue):
		state.Phase, state.Reason = Paused, pausedReason
	}
	return state
}

func (s PoolState) String() string {
	text := fmt.Sprintf("pool %s is %s, with %d of %d nodes updated and %d ready",
		s.Name, strings.ToLower(string(s.Phase)), s.UpdatedMachines, s.Machines, s.ReadyMachines)
	if s.Reason != "" {
		text += ": " + s.Reason
	}
	return text
}

func isRolledOut(pool *mcfgv1.MachineConfigPool) bool {
	status := &pool.Status
	return HasCondition(pool, mcfgv1.MachineConfigPoolUpdated, corev1.ConditionTrue) &&
		pool.Spec.Configuration.Name != "" && status.Configuration.Name == pool.Spec.Configuration.Name &&
		status.UpdatedMachineCount == status.MachineCount && status.ReadyMachineCount == status.MachineCount &&
		status.UnavailableMachineCount == 0
}

func degradedReason(pool *mcfgv1.MachineConfigPool) string {
	var reasons []string
	for _, kind := range degradedConditions {
		condition := findCondition(pool, kind)
		if condition == nil || condition.Status != corev1.ConditionTrue || kind == mcfgv1.MachineConfigPoolDegraded && len(reasons) > 0 {
			continue
		}
		reasons = append(reasons, cmp.Or(condition.Message, condition.Reason, string(kind)))
	}
	return strings.Join(reasons, "; ")
}

// HasCondition reports whether the pool has the condition with that status. An absent one has no status.
func HasCondition(pool *mcfgv1.MachineConfigPool, kind mcfgv1.MachineConfigPoolConditionType, status corev1.ConditionStatus) bool {
	condition := findCondition(pool, kind)
	return condition != nil && condition.Status == status
}

func findCondition(pool *mcfgv1.MachineConfigPool, kind mcfgv1.MachineConfigPoolConditionType) *mcfgv1.MachineConfigPoolCondition {
	for i := range pool.Status.Conditions {
		if pool.Status.Conditions[i].Type == kind {
			return &pool.Status.Conditions[i]
		}
	}
	return nil
}

// HasSource reports whether a MachineConfig is part of a pool's spec.configuration or status.configuration.
func HasSource(configuration mcfgv1.MachineConfigPoolStatusConfiguration, machineConfig string) bool {
	return slices.ContainsFunc(configuration.Source, func(source corev1.ObjectReference) bool { return source.Name == machineConfig })
}
