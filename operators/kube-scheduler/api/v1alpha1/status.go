package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HostedSchedulerStatus describes what was last deployed, which a refused spec does not change.
type HostedSchedulerStatus struct {
	// observedGeneration is the generation that the conditions are about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// mode is the mode deployed.
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// image is the scheduler's image.
	// +optional
	Image string `json:"image,omitempty"`

	// profiles are the scheduler names served, each with the preset in effect.
	// +optional
	// +listType=atomic
	Profiles []Profile `json:"profiles,omitempty"`

	// readyReplicas is the number of scheduler pods that lead or are ready to.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// ignoredInputs are settings that have no effect on this scheduler.
	// +optional
	// +listType=atomic
	IgnoredInputs []IgnoredInput `json:"ignoredInputs,omitempty"`

	// conditions are Ready, Applied, Available and HandingOver.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// IgnoredInput is a setting that has no effect.
type IgnoredInput struct {
	// field is the kind of object and the path in it.
	Field string `json:"field"`
	// reason says why.
	Reason string `json:"reason"`
}

// The types of condition.
const (
	// ConditionReady is true when the spec is applied, every pod runs it, and no handover is under way.
	ConditionReady = "Ready"
	// ConditionApplied is true when the objects match the spec and the HostedControlPlane.
	ConditionApplied = "Applied"
	// ConditionAvailable is true when at least one scheduler pod of the mode asked for is ready.
	ConditionAvailable = "Available"
	// ConditionHandingOver is true while default-scheduler passes from HyperShift to this scheduler, or back.
	ConditionHandingOver = "HandingOver"
)

// The reasons of conditions.
const (
	ReasonAsExpected = "AsExpected"

	ReasonInvalidInput         = "InvalidInput"
	ReasonControlPlaneMissing  = "ControlPlaneMissing"
	ReasonControlPlaneDeleting = "ControlPlaneDeleting"
	ReasonKubeconfigMissing    = "KubeconfigMissing"
	ReasonImageMissing         = "ImageMissing"
	ReasonPaused               = "Paused"
	ReasonNameTaken            = "NameTaken"
	ReasonDuplicate            = "Duplicate"
	ReasonApplyFailed          = "ApplyFailed"

	ReasonNoReadyPods   = "NoReadyPods"
	ReasonRollingOut    = "RollingOut"
	ReasonRolloutFailed = "RolloutFailed"

	ReasonWaitingForScaleDown  = "WaitingForScaleDown"
	ReasonWaitingForHyperShift = "WaitingForHyperShift"
	ReasonWaitingForPods       = "WaitingForPods"
)
