package karpenter

import (
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
)

const (
	// ComponentName names Karpenter's Deployment and ControlPlaneComponent.
	ComponentName = "karpenter"
	// ConditionNodesRemoved is on the component of a cluster that is being deleted.
	ConditionNodesRemoved = "NodesRemoved"
)

// The reasons of the component's conditions, besides those that a class has too.
const (
	ReasonWaitingForPods       = "WaitingForPods"
	ReasonWaitingForNodePools  = "WaitingForNodePools"
	ReasonWaitingForNodeClaims = "WaitingForNodeClaims"
)

const seeKarpentersLog = "the log of Deployment " + ComponentName + ", beside the HostedControlPlane"

var fixes = map[string]string{
	v1.ReasonInvalidInput:        "Correct the field named. New nodes get the last good config until then",
	v1.ReasonWaitingForInput:     "Wait for HyperShift to write what is named, or create it. Work resumes when it comes",
	v1.ReasonReleaseUnavailable:  "Check the registry, the pull secret and the trust bundle. The lookup is retried",
	v1.ReasonResolutionFailed:    "Correct spec.version, or check the update service. The lookup is retried",
	v1.ReasonUnsupportedSkew:     "Choose a spec.version that the control plane supports. Nothing is blocked",
	v1.ReasonUpgradeInProgress:   "Wait for the hosted cluster's upgrade to complete",
	v1.ReasonPaused:              "Remove spec.pausedUntil from the HostedCluster, or wait for that time",
	v1.ReasonPayloadPending:      "Wait for the ignition server. If it lasts, read that server's log",
	v1.ReasonPayloadRejected:     "Correct what the ignition server objects to. New nodes get the last good config until then",
	v1.ReasonWaitingForKarpenter: "Wait. If it lasts, read " + seeKarpentersLog,

	hyperv1.ReconciliationErrorReason: "Remove the cause named. It is retried",
	ReasonWaitingForPods:              "Wait. If it lasts, describe the pods of Deployment " + ComponentName + " in that namespace",
	ReasonWaitingForNodePools:         "Wait. If it lasts, look for finalizers on the NodePools named",
	ReasonWaitingForNodeClaims:        "Wait. If it lasts, read " + seeKarpentersLog,
}

// Fix says what to do about a reason of a class or of the component. It is empty where the message says so itself.
func Fix(reason string) string { return fixes[reason] }

// FixForKarpentersVerdict is for a class that Karpenter itself finds not ready. Its reasons are its own, and many.
const FixForKarpentersVerdict = "Check the class's selectors and the instance profile, and read " + seeKarpentersLog

// ClaimStage is a condition that Karpenter makes true on a NodeClaim's way to being ready.
type ClaimStage struct {
	Condition string
	// Fix is for a claim that stays short of it.
	Fix string
}

// ClaimStages returns the stages in order.
func ClaimStages() []ClaimStage {
	return []ClaimStage{
		{karpv1.ConditionTypeLaunched, "Wait. If it lasts, check that its class is ready, and read " + seeKarpentersLog},
		{karpv1.ConditionTypeRegistered, "Wait for the instance to boot. If it lasts, see to the pending CSRs; with none, read the instance's console output"},
		{karpv1.ConditionTypeInitialized, "Wait. If it lasts, describe the Node: it must be ready, have lost its startup taints and offer the resources asked for"},
	}
}
