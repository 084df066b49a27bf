package v1

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NUMAResourcesOperator runs a topology exporter on each node of its node groups. The exporters publish
// what each NUMA zone has free as NodeResourceTopology objects.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=numaresop
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name=Available,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].status`
// +kubebuilder:printcolumn:name=Progressing,type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].status`
// +kubebuilder:printcolumn:name=Degraded,type=string,JSONPath=`.status.conditions[?(@.type=="Degraded")].status`
// +kubebuilder:printcolumn:name=Topology,type=string,JSONPath=`.status.conditions[?(@.type=="NodeTopologyUsable")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'numaresourcesoperator' || has(self.status)",message="a cluster has one NUMAResourcesOperator: name it numaresourcesoperator"
type NUMAResourcesOperator struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says where exporters run and how.
	Spec NUMAResourcesOperatorSpec `json:"spec,omitempty"`
	// status is what the operator last saw.
	Status NUMAResourcesOperatorStatus `json:"status,omitempty"`
}

// NUMAResourcesOperatorList is a list of NUMAResourcesOperator objects.
// +kubebuilder:object:root=true
type NUMAResourcesOperatorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NUMAResourcesOperator `json:"items"`
}

// NUMAResourcesOperatorSpec says where exporters run and how.
type NUMAResourcesOperatorSpec struct {
	// nodeGroups lists the pools whose nodes get an exporter. Each has either machineConfigPoolSelector or poolName.
	NodeGroups []NodeGroup `json:"nodeGroups,omitempty"`
	// imageSpec replaces the exporter's image. It is deprecated, and refused unless the operator runs
	// with EXPORTER_IMAGE_RESTRICTION=false.
	ExporterImage string `json:"imageSpec,omitempty"`
	// logLevel sets how much the exporters log.
	// +kubebuilder:default=Normal
	LogLevel LogLevel `json:"logLevel,omitempty"`
	// podExcludes has the zones show as free what these pods hold. Namespace and name are glob patterns, and both
	// must match. The Nodeworks scheduler still counts such pods, as the kubelet does.
	PodExcludes []NamespacedName `json:"podExcludes,omitempty"`
}

// MaxNodeGroupAnnotations is how many annotations a node group may have.
const MaxNodeGroupAnnotations = 8

// NodeGroup picks nodes, by exactly one of machineConfigPoolSelector and poolName, and configures their exporters.
type NodeGroup struct {
	// machineConfigPoolSelector picks a MachineConfigPool by its labels. Only OpenShift has those.
	MachineConfigPoolSelector *metav1.LabelSelector `json:"machineConfigPoolSelector,omitempty"`
	// poolName names a MachineConfigPool on OpenShift, a NodePool on HyperShift, and elsewhere a node role
	// or a value of the operator's --pool-label.
	PoolName *string `json:"poolName,omitempty"`
	// config tunes the exporters of this group.
	Config *NodeGroupConfig `json:"config,omitempty"`
	// annotations holds up to 8 extra settings, such as config.node.openshift-kni.io/selinux-policy.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// PodsFingerprintingMode says which pods the published fingerprint covers.
// +kubebuilder:validation:Enum=Disabled;Enabled;EnabledExclusiveResources
type PodsFingerprintingMode string

// The fingerprint covers no pods, all pods, or those that hold something in a zone.
const (
	PodsFingerprintingDisabled  PodsFingerprintingMode = "Disabled"
	PodsFingerprintingEnabled   PodsFingerprintingMode = "Enabled"
	PodsFingerprintingExclusive PodsFingerprintingMode = "EnabledExclusiveResources"
)

// InfoRefreshMode says whether a timer starts scans too. The node's pod events always do.
// +kubebuilder:validation:Enum=Periodic;Events;PeriodicAndEvents
type InfoRefreshMode string

// Only Events runs without the timer.
const (
	InfoRefreshPeriodic          InfoRefreshMode = "Periodic"
	InfoRefreshEvents            InfoRefreshMode = "Events"
	InfoRefreshPeriodicAndEvents InfoRefreshMode = "PeriodicAndEvents"
)

// Switch turns something on or off.
// +kubebuilder:validation:Enum=Disabled;Enabled
type Switch string

// The two positions of a Switch.
const (
	Disabled Switch = "Disabled"
	Enabled  Switch = "Enabled"
)

// NodeGroupConfig tunes the exporters of a node group.
type NodeGroupConfig struct {
	// podsFingerprinting says which pods the published fingerprint covers. The stock scheduler needs one.
	// Default: EnabledExclusiveResources.
	PodsFingerprinting PodsFingerprintingMode `json:"podsFingerprinting,omitempty"`
	// infoRefreshMode says whether a timer starts scans besides the node's pod events: Events runs without one.
	// Default: Periodic.
	InfoRefreshMode InfoRefreshMode `json:"infoRefreshMode,omitempty"`
	// infoRefreshPeriod is the time between timed scans, which are only a backstop; 0 stops them. Default: 10s.
	InfoRefreshPeriod Duration `json:"infoRefreshPeriod,omitempty"`
	// infoRefreshPause, when Enabled, keeps the exporters running but stops them publishing, so the topologies
	// turn stale. Default: Disabled.
	InfoRefreshPause Switch `json:"infoRefreshPause,omitempty"`
	// tolerations lets the exporters run on tainted nodes.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}

// DefaultedConfig returns a copy of the group's config with every unset field at its default.
func (g *NodeGroup) DefaultedConfig() NodeGroupConfig {
	config := *cmp.Or(g.Config.DeepCopy(), &NodeGroupConfig{})
	config.PodsFingerprinting = cmp.Or(config.PodsFingerprinting, PodsFingerprintingExclusive)
	config.InfoRefreshMode = cmp.Or(config.InfoRefreshMode, InfoRefreshPeriodic)
	config.InfoRefreshPeriod = cmp.Or(config.InfoRefreshPeriod, "10s")
	config.InfoRefreshPause = cmp.Or(config.InfoRefreshPause, Disabled)
	return config
}

// NUMAResourcesOperatorStatus is what the operator last saw.
type NUMAResourcesOperatorStatus struct {
	// daemonsets lists the exporter DaemonSets that are fully rolled out.
	DaemonSets []NamespacedName `json:"daemonsets,omitempty"`
	// machineconfigpools lists the MachineConfigPools of all node groups.
	MachineConfigPools []MachineConfigPool `json:"machineconfigpools,omitempty"`
	// nodeGroups has an entry for each pool whose DaemonSet is fully rolled out.
	NodeGroups []NodeGroupStatus `json:"nodeGroups,omitempty"`
	// conditions are Available, Upgradeable, Progressing, Degraded, MachineConfigPoolPaused,
	// NodeTopologyUsable and LegacyPolicyRetained.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// relatedObjects names the exporters' namespace and what else to gather for diagnosis.
	RelatedObjects []RelatedObject `json:"relatedObjects,omitempty"`
}

// NodeGroupStatus describes the exporters of one pool.
type NodeGroupStatus struct {
	// daemonsets is the pool's one DaemonSet.
	DaemonSet NamespacedName `json:"daemonsets"`
	// config is the configuration in force, defaults included.
	Config NodeGroupConfig `json:"config"`
	// selector is the name of the pool.
	PoolName string `json:"selector"`
}

// MachineConfigPool describes one MachineConfigPool of a node group.
type MachineConfigPool struct {
	// name is the name of the pool.
	Name string `json:"name"`
	// conditions repeats the pool's own, if the operator runs with --enable-mcp-conds-fwd.
	Conditions []PoolCondition `json:"conditions,omitempty"`
	// config is the configuration of the pool's exporters, defaults included.
	Config *NodeGroupConfig `json:"config,omitempty"`
}

// PoolCondition is a copy of a MachineConfigPool's condition.
type PoolCondition struct {
	// type names the condition.
	Type string `json:"type,omitempty"`
	// status is True, False or Unknown.
	Status string `json:"status,omitempty"`
	// lastTransitionTime is when the status last changed.
	// +nullable
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero,omitempty"`
	// reason is the cause, for programs.
	Reason string `json:"reason,omitempty"`
	// message is the cause, for people.
	Message string `json:"message,omitempty"`
}
