package v1

const (
	fixField = "Correct the field named. What runs is left as it is"
	fixName  = "Create it again under the name required"
)

// fixes also has conditions' types, which stand in where a condition has no reason of its own.
var fixes = map[string]string{
	ReasonInternalError:          "Remove the cause named. It is retried",
	ReasonInvalidNodeGroups:      fixField,
	ReasonInvalidSpec:            fixField,
	ReasonCustomUserImage:        fixField,
	ReasonInvalidSchedulerImage:  fixField,
	ReasonInvalidKubeletConfig:   "Correct the KubeletConfig named",
	ReasonIncorrectOperatorName:  fixName,
	ReasonIncorrectSchedulerName: fixName,

	ReasonPoolUpdating:               "Wait for the pool named to finish its rollout",
	ReasonDaemonSetUpdating:          "Wait. If it lasts, describe the pods of the DaemonSet named",
	ConditionProgressing:             "Wait. If it lasts, describe the pods of the workload named",
	ConditionMachineConfigPoolPaused: "Set spec.paused to false on those pools, when a reboot suits you",
}

// Fix says what to do about a reason. It is empty where the condition's message says so itself.
func Fix(reason string) string { return fixes[reason] }
