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

	// +required
	Spec   OpenshiftEC2NodeClassSpec   `json:"spec,omitzero"`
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
	// SubnetSelectorTerms picks the subnets that match any term. Default: the cluster's private subnets.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +kubebuilder:validation:XValidation:rule="self.all(t, has(t.id) || has(t.tags))",message="each term needs tags or an id"
	// +kubebuilder:validation:XValidation:rule="self.exists(t, !has(t.id) || !has(t.tags))",message="give a term that has either tags or an id"
	SubnetSelectorTerms []SubnetSelectorTerm `json:"subnetSelectorTerms,omitempty"`

	// SecurityGroupSelectorTerms picks the groups that match any term. Default: those tagged karpenter.sh/discovery=<infraID>.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +kubebuilder:validation:XValidation:rule="self.all(t, has(t.id) || has(t.name) || has(t.tags))",message="each term needs tags, an id or a name"
	// +kubebuilder:validation:XValidation:rule="self.exists(t, !has(t.id) || !(has(t.name) || has(t.tags)))",message="a term with an id takes no other field"
	// +kubebuilder:validation:XValidation:rule="self.exists(t, !has(t.name) || !(has(t.id) || has(t.tags)))",message="a term with a name takes no other field"
	SecurityGroupSelectorTerms []SecurityGroupSelectorTerm `json:"securityGroupSelectorTerms,omitempty"`

	// CapacityReservationSelectorTerms picks the reservations that match any term.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +kubebuilder:validation:XValidation:rule="self.all(t, has(t.id) || has(t.tags) || has(t.ownerID) || has(t.instanceMatchCriteria))",message="each term needs an id, tags, an ownerID or instanceMatchCriteria"
	// +kubebuilder:validation:XValidation:rule="self.exists(t, !has(t.id) || !(has(t.tags) || has(t.ownerID) || has(t.instanceMatchCriteria)))",message="a term with an id takes no other field"
	CapacityReservationSelectorTerms []CapacityReservationSelectorTerm `json:"capacityReservationSelectorTerms,omitempty"`

	// IPAddressAssociation gives nodes a public address if Public. SubnetDefault gives them none.
	IPAddressAssociation IPAddressAssociation `json:"ipAddressAssociation,omitempty"`

	// Tags go on instances and their volumes. A tag of the hosted cluster wins, unless its overridePolicy is Allow.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:XValidation:rule="!('' in self)",message="a key must not be empty"
	// +kubebuilder:validation:XValidation:rule="!self.exists(key, key.startsWith('kubernetes.io/cluster'))",message="keys that start with kubernetes.io/cluster are reserved"
	// +kubebuilder:validation:XValidation:rule="!['eks:eks-cluster-name', 'karpenter.sh/nodepool', 'karpenter.sh/nodeclaim', 'karpenter.k8s.aws/ec2nodeclass'].exists(key, key in self)",message="Karpenter sets eks:eks-cluster-name, karpenter.sh/nodepool, karpenter.sh/nodeclaim and karpenter.k8s.aws/ec2nodeclass itself"
	Tags map[string]string `json:"tags,omitempty"`

	// BlockDeviceMappings are the nodes' volumes. Default: an encrypted gp3 volume of 120 GiB at /dev/xvda.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:XValidation:rule="size(self.filter(m, has(m.rootVolume) && m.rootVolume == 'RootVolume')) < 2",message="only one mapping can be the RootVolume"
	BlockDeviceMappings []BlockDeviceMapping `json:"blockDeviceMappings,omitempty"`

	// InstanceStorePolicy has Karpenter count instance-store disks as a node's ephemeral storage.
	InstanceStorePolicy InstanceStorePolicy `json:"instanceStorePolicy,omitempty"`

	// Monitoring is the level of CloudWatch monitoring.
	Monitoring MonitoringState `json:"monitoring,omitempty"`

	// MetadataOptions sets up the instance metadata service.
	MetadataOptions MetadataOptions `json:"metadataOptions,omitzero"`

	// Version pins the nodes to an OpenShift release. Without it they follow the control plane.
	// +kubebuilder:validation:MinLength=5
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^(0|[1-9][0-9]*)([.](0|[1-9][0-9]*)){2}(-(0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)([.](0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*))*)?([+][0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?$')",message="write a semantic version, such as 4.20.1"
	Version string `json:"version,omitempty"`

	// Kubelet takes any field of the kubelet's configuration. All reach the node; Karpenter plans with those listed here.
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
	Tags SelectorTags `json:"tags,omitempty"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^subnet-[0-9a-z]+$')",message="write it like subnet-0a1b2c3d"
	ID string `json:"id,omitempty"`
}

// SecurityGroupSelectorTerm picks security groups by tags, by ID or by name.
//
// +kubebuilder:validation:MinProperties=1
type SecurityGroupSelectorTerm struct {
	Tags SelectorTags `json:"tags,omitempty"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^sg-[0-9a-z]+$')",message="write it like sg-0a1b2c3d"
	ID string `json:"id,omitempty"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
}

// CapacityReservationSelectorTerm picks reservations by ID, or by all of its other fields.
//
// +kubebuilder:validation:MinProperties=1
type CapacityReservationSelectorTerm struct {
	Tags SelectorTags `json:"tags,omitempty"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^cr-[0-9a-z]+$')",message="write it like cr-0a1b2c3d"
	ID string `json:"id,omitempty"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=12
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]{12}$')",message="an AWS account ID has 12 digits"
	OwnerID               string                `json:"ownerID,omitempty"`
	InstanceMatchCriteria InstanceMatchCriteria `json:"instanceMatchCriteria,omitempty"`
}

// BlockDeviceMapping attaches one volume.
//
// +kubebuilder:validation:MinProperties=1
type BlockDeviceMapping struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	DeviceName string      `json:"deviceName,omitempty"`
	EBS        BlockDevice `json:"ebs,omitzero"`
	// RootVolume marks the volume that holds the kubelet's files.
	RootVolume RootVolumeDesignation `json:"rootVolume,omitempty"`
}

// BlockDevice is an EBS volume.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:XValidation:rule="has(self.volumeSizeGiB) || has(self.snapshotID)",message="a volume needs volumeSizeGiB or a snapshotID"
type BlockDevice struct {
	DeleteOnTermination DeleteOnTerminationPolicy `json:"deleteOnTermination,omitempty"`
	Encrypted           EncryptionState           `json:"encrypted,omitempty"`
	IOPS                *int64                    `json:"iops,omitempty"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	KMSKeyID string `json:"kmsKeyID,omitempty"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	SnapshotID string `json:"snapshotID,omitempty"`
	// Throughput is in MiB/s.
	Throughput *int64 `json:"throughput,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	VolumeSizeGiB int64      `json:"volumeSizeGiB,omitempty"`
	VolumeType    VolumeType `json:"volumeType,omitempty"`
}

// MetadataOptions sets up the instance metadata service.
//
// +kubebuilder:validation:MinProperties=1
type MetadataOptions struct {
	Access         MetadataAccess       `json:"access,omitempty"`
	HTTPIPProtocol MetadataHTTPProtocol `json:"httpIPProtocol,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	HTTPPutResponseHopLimit int64                   `json:"httpPutResponseHopLimit,omitempty"`
	HTTPTokens              MetadataHTTPTokensState `json:"httpTokens,omitempty"`
}
