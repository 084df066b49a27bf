package v1

// Both resources list these four conditions first. Either the first two are true, or one of the others.
const (
	ConditionAvailable   = "Available"
	ConditionUpgradeable = "Upgradeable"
	ConditionProgressing = "Progressing"
	ConditionDegraded    = "Degraded"
)

// Further conditions of a NUMAResourcesOperator.
const (
	// ConditionMachineConfigPoolPaused is true while a node group's pool is paused.
	ConditionMachineConfigPoolPaused = "MachineConfigPoolPaused"
	// ConditionNodeTopologyUsable is false while a node of a group gives the scheduler nothing to work with.
	ConditionNodeTopologyUsable = "NodeTopologyUsable"
	// ConditionLegacyPolicyRetained is true while an unneeded MachineConfig is kept to spare its pool a reboot.
	ConditionLegacyPolicyRetained = "LegacyPolicyRetained"
)

// Further conditions of a NUMAResourcesScheduler.
const (
	// ConditionDedicatedInformerActive is true when the scheduler is configured with a pod informer of its own.
	ConditionDedicatedInformerActive = "DedicatedInformerActive"
	// ConditionNodeworksScheduler says whose scheduler the Deployment runs.
	ConditionNodeworksScheduler = "NodeworksScheduler"
)

// Reasons of Progressing.
const (
	ReasonPoolUpdating      = "MachineConfigPoolIsUpdating"
	ReasonDaemonSetUpdating = "DaemonSetIsUpdating"
)

// Reasons of Degraded.
const (
	ReasonInternalError          = "InternalError"
	ReasonInvalidNodeGroups      = "ValidationErrorUnderNodeGroups"
	ReasonInvalidSpec            = "InvalidSpec"
	ReasonInvalidKubeletConfig   = "InvalidKubeletConfig"
	ReasonCustomUserImage        = "CustomUserImage"
	ReasonInvalidSchedulerImage  = "InvalidSchedulerImage"
	ReasonUnsupportedKubernetes  = "UnsupportedKubernetesVersion"
	ReasonIncorrectOperatorName  = "IncorrectNUMAResourcesOperatorResourceName"
	ReasonIncorrectSchedulerName = "IncorrectNUMAResourcesSchedulerResourceName"
)

// Reasons of NodeTopologyUsable when it is false, worst first.
const (
	ReasonNoNodes         = "NoNodes"
	ReasonTopologyMissing = "TopologyMissing"
	ReasonTopologyStale   = "TopologyStale"
	ReasonPolicyNone      = "TopologyManagerPolicyNone"
)

// Reasons of NodeworksScheduler.
const (
	ReasonOwnImage   = "OwnImage"
	ReasonOtherImage = "OtherImage"
	ReasonNotRunning = "NotDeployed"
)
