package v1

// IPAddressAssociation says whether a node gets a public address.
//
// +kubebuilder:validation:Enum=Public;SubnetDefault
type IPAddressAssociation string

// The values of IPAddressAssociation.
const (
	IPAddressAssociationPublic        IPAddressAssociation = "Public"
	IPAddressAssociationSubnetDefault IPAddressAssociation = "SubnetDefault"
)

// InstanceStorePolicy says how instance-store disks are used.
//
// +kubebuilder:validation:Enum=RAID0
type InstanceStorePolicy string

// The values of InstanceStorePolicy.
const (
	InstanceStorePolicyRAID0 InstanceStorePolicy = "RAID0"
)

// MonitoringState is a level of CloudWatch monitoring.
//
// +kubebuilder:validation:Enum=Detailed;Basic
type MonitoringState string

// The values of MonitoringState.
const (
	MonitoringStateDetailed MonitoringState = "Detailed"
	MonitoringStateBasic    MonitoringState = "Basic"
)

// InstanceMatchCriteria says which instances a capacity reservation takes.
//
// +kubebuilder:validation:Enum=Open;Targeted
type InstanceMatchCriteria string

// The values of InstanceMatchCriteria.
const (
	InstanceMatchCriteriaOpen     InstanceMatchCriteria = "Open"
	InstanceMatchCriteriaTargeted InstanceMatchCriteria = "Targeted"
)

// RootVolumeDesignation says whether a volume is the root volume.
//
// +kubebuilder:validation:Enum=RootVolume;NotRootVolume
type RootVolumeDesignation string

// The values of RootVolumeDesignation.
const (
	RootVolumeDesignationRootVolume    RootVolumeDesignation = "RootVolume"
	RootVolumeDesignationNotRootVolume RootVolumeDesignation = "NotRootVolume"
)

// DeleteOnTerminationPolicy says whether a volume outlives its instance.
//
// +kubebuilder:validation:Enum=Delete;Retain
type DeleteOnTerminationPolicy string

// The values of DeleteOnTerminationPolicy.
const (
	DeleteOnTerminationPolicyDelete DeleteOnTerminationPolicy = "Delete"
	DeleteOnTerminationPolicyRetain DeleteOnTerminationPolicy = "Retain"
)

// EncryptionState says whether a volume is encrypted.
//
// +kubebuilder:validation:Enum=Encrypted;Unencrypted
type EncryptionState string

// The values of EncryptionState.
const (
	EncryptionStateEncrypted   EncryptionState = "Encrypted"
	EncryptionStateUnencrypted EncryptionState = "Unencrypted"
)

// VolumeType is a type of EBS volume.
//
// +kubebuilder:validation:Enum=Standard;IO1;IO2;GP2;SC1;ST1;GP3
type VolumeType string

// The values of VolumeType.
const (
	VolumeTypeStandard VolumeType = "Standard"
	VolumeTypeIO1      VolumeType = "IO1"
	VolumeTypeIO2      VolumeType = "IO2"
	VolumeTypeGP2      VolumeType = "GP2"
	VolumeTypeSC1      VolumeType = "SC1"
	VolumeTypeST1      VolumeType = "ST1"
	VolumeTypeGP3      VolumeType = "GP3"
)

// MetadataAccess turns the metadata service on or off.
//
// +kubebuilder:validation:Enum=HTTPEndpoint;None
type MetadataAccess string

// The values of MetadataAccess.
const (
	MetadataAccessHTTPEndpoint MetadataAccess = "HTTPEndpoint"
	MetadataAccessNone         MetadataAccess = "None"
)

// MetadataHTTPProtocol says whether the metadata service also answers over IPv6.
//
// +kubebuilder:validation:Enum=IPv4;IPv6
type MetadataHTTPProtocol string

// The values of MetadataHTTPProtocol.
const (
	MetadataHTTPProtocolIPv4 MetadataHTTPProtocol = "IPv4"
	MetadataHTTPProtocolIPv6 MetadataHTTPProtocol = "IPv6"
)

// MetadataHTTPTokensState says whether the metadata service insists on IMDSv2.
//
// +kubebuilder:validation:Enum=Required;Optional
type MetadataHTTPTokensState string

// The values of MetadataHTTPTokensState.
const (
	MetadataHTTPTokensStateRequired MetadataHTTPTokensState = "Required"
	MetadataHTTPTokensStateOptional MetadataHTTPTokensState = "Optional"
)

// CapacityReservationType is a kind of capacity reservation.
//
// +kubebuilder:validation:Enum=Default;CapacityBlock
type CapacityReservationType string

// The values of CapacityReservationType.
const (
	CapacityReservationTypeDefault       CapacityReservationType = "Default"
	CapacityReservationTypeCapacityBlock CapacityReservationType = "CapacityBlock"
)

// CapacityReservationState says whether a capacity reservation is about to end.
//
// +kubebuilder:validation:Enum=Active;Expiring
type CapacityReservationState string

// The values of CapacityReservationState.
const (
	CapacityReservationStateActive   CapacityReservationState = "Active"
	CapacityReservationStateExpiring CapacityReservationState = "Expiring"
)
