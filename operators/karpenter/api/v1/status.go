package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The conditions that the operator sets. A class also has those of its EC2NodeClass.
const (
	// ConditionReady is the EC2NodeClass's, but False while the version or the config has a fault.
	ConditionReady = "Ready"
	// ConditionVersionResolved says whether a release was found for spec.version.
	ConditionVersionResolved = "VersionResolved"
	// ConditionSupportedVersionSkew says whether spec.version is supported beside the control plane's. It blocks nothing.
	ConditionSupportedVersionSkew = "SupportedVersionSkew"
	// ConditionTagConflict says whether a tag of the class lost to one of the hosted cluster.
	ConditionTagConflict = "AWSResourceTagConflict"
	// ConditionConfigPublished says whether new nodes get the config that is now asked for.
	ConditionConfigPublished = "ConfigPublished"
	// ConditionSafeToHandBack says whether HyperShift's own operator would keep the class's nodes.
	ConditionSafeToHandBack = "SafeToHandBack"
)

// The reasons of the conditions.
const (
	ReasonAsExpected          = "AsExpected"
	ReasonVersionNotSpecified = "VersionNotSpecified"
	ReasonVersionResolved     = "VersionResolved"
	ReasonResolutionFailed    = "ResolutionFailed"
	ReasonUnsupportedSkew     = "UnsupportedSkew"
	ReasonTagConflictDetected = "TagConflictDetected"
	ReasonNoTagConflict       = "NoTagConflict"
	ReasonOwnHash             = "OwnHash"

	ReasonWaitingForInput     = "WaitingForInput"
	ReasonInvalidInput        = "InvalidInput"
	ReasonReleaseUnavailable  = "ReleaseUnavailable"
	ReasonUpgradeInProgress   = "UpgradeInProgress"
	ReasonPaused              = "Paused"
	ReasonPayloadPending      = "PayloadPending"
	ReasonPayloadRejected     = "PayloadRejected"
	ReasonWaitingForKarpenter = "WaitingForKarpenter"
)

// OpenshiftEC2NodeClassStatus is what the class has resolved to.
//
// +kubebuilder:validation:MinProperties=1
type OpenshiftEC2NodeClassStatus struct {
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	Subnets []Subnet `json:"subnets,omitempty"`
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	SecurityGroups []SecurityGroup `json:"securityGroups,omitempty"`
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	CapacityReservations []CapacityReservation `json:"capacityReservations,omitempty"`
	// ReleaseImage is the release that new nodes boot.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ReleaseImage string `json:"releaseImage,omitempty"`
	// Version is that release's version.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Version string `json:"version,omitempty"`
}

// Subnet is a subnet that the class selects.
type Subnet struct {
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ID string `json:"id"`
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Zone string `json:"zone"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ZoneID string `json:"zoneID,omitempty"`
}

// SecurityGroup is a security group that the class selects.
type SecurityGroup struct {
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ID string `json:"id"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
}

// CapacityReservation is a reservation that the class selects.
type CapacityReservation struct {
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	AvailabilityZone string      `json:"availabilityZone"`
	EndTime          metav1.Time `json:"endTime,omitzero"`
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ID string `json:"id"`
	// +required
	InstanceMatchCriteria InstanceMatchCriteria `json:"instanceMatchCriteria"`
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	InstanceType string `json:"instanceType"`
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=12
	OwnerID         string                   `json:"ownerID"`
	ReservationType CapacityReservationType  `json:"reservationType,omitempty"`
	State           CapacityReservationState `json:"state,omitempty"`
}
