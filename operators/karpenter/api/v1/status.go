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
	// conditions are Ready, ConfigPublished, VersionResolved, SupportedVersionSkew, AWSResourceTagConflict,
	// SafeToHandBack, and those of the EC2NodeClass.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// subnets are those that Karpenter found for the selector.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	Subnets []Subnet `json:"subnets,omitempty"`
	// securityGroups are those that Karpenter found for the selector.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	SecurityGroups []SecurityGroup `json:"securityGroups,omitempty"`
	// capacityReservations are those that Karpenter found for the selector.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	CapacityReservations []CapacityReservation `json:"capacityReservations,omitempty"`
	// releaseImage is the release that new nodes boot.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ReleaseImage string `json:"releaseImage,omitempty"`
	// version is that release's version.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Version string `json:"version,omitempty"`
}

// Subnet is a subnet that the class selects.
type Subnet struct {
	// id identifies the subnet.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ID string `json:"id"`
	// zone is the name of its availability zone.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Zone string `json:"zone"`
	// zoneID is that zone's ID, which is the same in every account.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ZoneID string `json:"zoneID,omitempty"`
}

// SecurityGroup is a security group that the class selects.
type SecurityGroup struct {
	// id identifies the group.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ID string `json:"id"`
	// name is the group's own name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
}

// CapacityReservation is a reservation that the class selects.
type CapacityReservation struct {
	// availabilityZone is where the capacity is.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	AvailabilityZone string `json:"availabilityZone"`
	// endTime is when the reservation ends, if it does.
	EndTime metav1.Time `json:"endTime,omitzero"`
	// id identifies the reservation.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ID string `json:"id"`
	// instanceMatchCriteria is Open or Targeted.
	// +required
	InstanceMatchCriteria InstanceMatchCriteria `json:"instanceMatchCriteria"`
	// instanceType is the type reserved.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	InstanceType string `json:"instanceType"`
	// ownerID is the AWS account that owns it.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=12
	OwnerID string `json:"ownerID"`
	// reservationType is Default or CapacityBlock.
	ReservationType CapacityReservationType `json:"reservationType,omitempty"`
	// state is Active or Expiring.
	State CapacityReservationState `json:"state,omitempty"`
}
