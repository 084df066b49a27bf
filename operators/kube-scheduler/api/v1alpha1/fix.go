package v1alpha1

const (
	fixAwaitHyperShift = "Wait for HyperShift to write it. Work resumes when it does"
	fixSeePods         = "Describe the pods of the Deployment named, and read their logs"
)

var fixes = map[string]string{
	ReasonInvalidInput:         "Correct the field named. The running scheduler is left as it is",
	ReasonControlPlaneMissing:  "Move the HostedScheduler to the namespace of the HostedControlPlane",
	ReasonControlPlaneDeleting: "Wait: it goes with the hosted cluster",
	ReasonKubeconfigMissing:    fixAwaitHyperShift,
	ReasonImageMissing:         fixAwaitHyperShift,
	ReasonPaused:               "Remove spec.pausedUntil from the HostedCluster, or wait for that time",
	ReasonNameTaken:            "Remove the object that has the name",
	ReasonApplyFailed:          "Remove the cause of the API server's refusal. It is retried",
	ReasonNoReadyPods:          fixSeePods,
	ReasonRolloutFailed:        fixSeePods,
	ReasonRollingOut:           "Wait. If it lasts, describe the pods of the Deployment named",
	ReasonWaitingForPods:       "Wait. If it lasts, describe the pods of the new mode's Deployment",
}

// Fix says what to do about a reason. It is empty where the condition's message says so itself.
func Fix(reason string) string { return fixes[reason] }
