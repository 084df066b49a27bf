package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OpenshiftEC2NodeClass describes a kind of node. The operator keeps an EC2NodeClass of the same name,
// which NodePools refer to, and adds to it the AMIs and user data that boot RHCOS.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=oec2nc;oec2ncs
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name=Config,type=string,JSONPath=`.status.conditions[?(@.type=="ConfigPublished")].reason`
type OpenshiftEC2NodeClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what the nodes should be like. It needs at least one field.
	// +required
	Spec OpenshiftEC2NodeClassSpec `json:"spec,omitzero"`
	// status is what the class has resolved to.
	Status OpenshiftEC2NodeClassStatus `json:"status,omitzero"`
}

// OpenshiftEC2NodeClassList is a list of classes.
//
// +kubebuilder:object:root=true
type OpenshiftEC2NodeClassList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenshiftEC2NodeClass `json:"items"`
}

// OpenshiftEC2NodeClassSpec is what a user asks of the nodes.
//
// +kubebuilder:validation:MinProperties=1
type OpenshiftEC2NodeClassSpec struct {
	// subnetSelectorTerms picks the subnets that match any term. Default: the cluster's private subnets.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +kubebuilder:validation:XValidation:rule="self.all(t, has(t.id) || has(t.tags))",message="each term needs tags or an id"
	// +kubebuilder:validation:XValidation:rule="self.exists(t, !has(t.id) || !has(t.tags))",message="give a term that has either tags or an id"
	SubnetSelectorTerms []SubnetSelectorTerm `json:"subnetSelectorTerms,omitempty"`

	// securityGroupSelectorTerms picks the groups that match any term. Default: those tagged karpenter.sh/discovery=<infraID>.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +kubebuilder:validation:XValidation:rule="self.all(t, has(t.id) || has(t.name) || has(t.tags))",message="each term needs tags, an id or a name"
	// +kubebuilder:validation:XValidation:rule="self.exists(t, !has(t.id) || !(has(t.name) || has(t.tags)))",message="a term with an id takes no other field"
	// +kubebuilder:validation:XValidation:rule="self.exists(t, !has(t.name) || !(has(t.id) || has(t.tags)))",message="a term with a name takes no other field"
	SecurityGroupSelectorTerms []SecurityGroupSelectorTerm `json:"securityGroupSelectorTerms,omitempty"`

	// capacityReservationSelectorTerms picks the reservations that match any term.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +kubebuilder:validation:XValidation:rule="self.all(t, has(t.id) || has(t.tags) || has(t.ownerID) || has(t.instanceMatchCriteria))",message="each term needs an id, tags, an ownerID or instanceMatchCriteria"
	// +kubebuilder:validation:XValidation:rule="self.exists(t, !has(t.id) || !(has(t.tags) || has(t.ownerID) || has(t.instanceMatchCriteria)))",message="a term with an id takes no other field"
	CapacityReservationSelectorTerms []CapacityReservationSelectorTerm `json:"capacityReservationSelectorTerms,omitempty"`

	// ipAddressAssociation gives nodes a public address if Public, and none if SubnetDefault.
	// Default: the subnet's setting.
	IPAddressAssociation IPAddressAssociation `json:"ipAddressAssociation,omitempty"`

	// tags go on instances and their volumes. A tag of the hosted cluster wins, unless its overridePolicy is Allow.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:XValidation:rule="!('' in self)",message="a key must not be empty"
	// +kubebuilder:validation:XValidation:rule="!self.exists(key, key.startsWith('kubernetes.io/cluster'))",message="keys that start with kubernetes.io/cluster are reserved"
	// +kubebuilder:validation:XValidation:rule="!['eks:eks-cluster-name', 'karpenter.sh/nodepool', 'karpenter.sh/nodeclaim', 'karpenter.k8s.aws/ec2nodeclass'].exists(key, key in self)",message="Karpenter sets eks:eks-cluster-name, karpenter.sh/nodepool, karpenter.sh/nodeclaim and karpenter.k8s.aws/ec2nodeclass itself"
	Tags map[string]string `json:"tags,omitempty"`

	// blockDeviceMappings are the nodes' volumes. Default: an encrypted gp3 volume of 120 GiB at /dev/xvda.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:XValidation:rule="size(self.filter(m, has(m.rootVolume) && m.rootVolume == 'RootVolume')) < 2",message="only one mapping can be the RootVolume"
	BlockDeviceMappings []BlockDeviceMapping `json:"blockDeviceMappings,omitempty"`

	// instanceStorePolicy has Karpenter count instance-store disks as a node's ephemeral storage.
	InstanceStorePolicy InstanceStorePolicy `json:"instanceStorePolicy,omitempty"`

	// monitoring is the level of CloudWatch monitoring.
	Monitoring MonitoringState `json:"monitoring,omitempty"`

	// metadataOptions sets up the instance metadata service.
	MetadataOptions MetadataOptions `json:"metadataOptions,omitzero"`

	// version pins the nodes to an OpenShift release, from 4.14 on: of no later minor release than the
	// control plane's, and no earlier one than the nodes'. Default: they follow the control plane.
	// +kubebuilder:validation:MinLength=5
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|[1-9][0-9]*)([.](0|[1-9][0-9]*)){2}(-(0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)([.](0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*))*)?([+][0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?$')",message="write a semantic version, such as 4.20.1"
	Version string `json:"version,omitempty"`

	// kubelet takes any field of the kubelet's configuration but registerWithTaints. All reach the node;
	// Karpenter plans with those listed here. A change replaces the nodes.
	// +kubebuilder:pruning:PreserveUnknownFields
	Kubelet KubeletConfiguration `json:"kubelet,omitzero"`
}

// SelectorTags match the resources that have all of them. The value * matches any.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=20
// +kubebuilder:validation:XValidation:rule="!self.exists(key, size(key) == 0 || size(self[key]) == 0)",message="keys and values must not be empty"
type SelectorTags map[string]string

// SubnetSelectorTerm picks subnets by tags or by ID.
//
// +kubebuilder:validation:MinProperties=1
type SubnetSelectorTerm struct {
	// tags match the subnets that have all of them. The value * matches any.
	Tags SelectorTags `json:"tags,omitempty"`
	// id names one subnet.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^subnet-[0-9a-z]+$')",message="write it like subnet-0a1b2c3d"
	ID string `json:"id,omitempty"`
}

// SecurityGroupSelectorTerm picks security groups by tags, by ID or by name.
//
// +kubebuilder:validation:MinProperties=1
type SecurityGroupSelectorTerm struct {
	// tags match the groups that have all of them. The value * matches any.
	Tags SelectorTags `json:"tags,omitempty"`
	// id names one group.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^sg-[0-9a-z]+$')",message="write it like sg-0a1b2c3d"
	ID string `json:"id,omitempty"`
	// name is the group's own name, not its Name tag.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
}

// CapacityReservationSelectorTerm picks reservations by ID, or by all of its other fields.
//
// +kubebuilder:validation:MinProperties=1
type CapacityReservationSelectorTerm struct {
	// tags match the reservations that have all of them. The value * matches any.
	Tags SelectorTags `json:"tags,omitempty"`
	// id names one reservation.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^cr-[0-9a-z]+$')",message="write it like cr-0a1b2c3d"
	ID string `json:"id,omitempty"`
	// ownerID is the AWS account that owns the reservation.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=12
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]{12}$')",message="an AWS account ID has 12 digits"
	OwnerID string `json:"ownerID,omitempty"`
	// instanceMatchCriteria matches reservations that any fitting instance uses (Open), or only one that asks (Targeted).
	InstanceMatchCriteria InstanceMatchCriteria `json:"instanceMatchCriteria,omitempty"`
}

// BlockDeviceMapping attaches one volume.
//
// +kubebuilder:validation:MinProperties=1
type BlockDeviceMapping struct {
	// deviceName is where the volume appears, such as /dev/xvda.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	DeviceName string `json:"deviceName,omitempty"`
	// ebs is the volume to create.
	EBS BlockDevice `json:"ebs,omitzero"`
	// rootVolume marks the volume that holds the kubelet's files.
	RootVolume RootVolumeDesignation `json:"rootVolume,omitempty"`
}

// BlockDevice is an EBS volume.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:XValidation:rule="has(self.volumeSizeGiB) || has(self.snapshotID)",message="a volume needs volumeSizeGiB or a snapshotID"
type BlockDevice struct {
	// deleteOnTermination says whether the volume goes with its instance.
	DeleteOnTermination DeleteOnTerminationPolicy `json:"deleteOnTermination,omitempty"`
	// encrypted says whether the volume is encrypted.
	Encrypted EncryptionState `json:"encrypted,omitempty"`
	// iops is the number of operations a second to provision, for GP3, IO1 and IO2.
	IOPS *int64 `json:"iops,omitempty"`
	// kmsKeyID is the ID, alias or ARN of the key to encrypt with.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	KMSKeyID string `json:"kmsKeyID,omitempty"`
	// snapshotID is the snapshot to fill the volume from.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	SnapshotID string `json:"snapshotID,omitempty"`
	// throughput is in MiB/s, for GP3.
	Throughput *int64 `json:"throughput,omitempty"`
	// volumeSizeGiB is the volume's size.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	VolumeSizeGiB int64 `json:"volumeSizeGiB,omitempty"`
	// volumeType is the type of EBS volume.
	VolumeType VolumeType `json:"volumeType,omitempty"`
}

// MetadataOptions sets up the instance metadata service.
//
// +kubebuilder:validation:MinProperties=1
type MetadataOptions struct {
	// access turns the service on or off. Karpenter's default: HTTPEndpoint.
	Access MetadataAccess `json:"access,omitempty"`
	// httpIPProtocol has it answer over IPv6 too, if IPv6. Karpenter's default: IPv4.
	HTTPIPProtocol MetadataHTTPProtocol `json:"httpIPProtocol,omitempty"`
	// httpPutResponseHopLimit is how many network hops a token may travel. Karpenter's default: 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	HTTPPutResponseHopLimit int64 `json:"httpPutResponseHopLimit,omitempty"`
	// httpTokens says whether callers must use IMDSv2. Karpenter's default: Required.
	HTTPTokens MetadataHTTPTokensState `json:"httpTokens,omitempty"`
}
