package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NUMAResourcesScheduler runs a second scheduler, which sends a pod only to nodes whose kubelet can
// align it to NUMA zones.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=numaressched
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name=Scheduler,type=string,JSONPath=`.status.schedulerName`
// +kubebuilder:printcolumn:name=Available,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].status`
// +kubebuilder:printcolumn:name=Degraded,type=string,JSONPath=`.status.conditions[?(@.type=="Degraded")].status`
// +kubebuilder:printcolumn:name=Nodeworks,type=string,JSONPath=`.status.conditions[?(@.type=="NodeworksScheduler")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'numaresourcesscheduler' || has(self.status)",message="a cluster has one NUMAResourcesScheduler: name it numaresourcesscheduler"
type NUMAResourcesScheduler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec configures the scheduler.
	Spec NUMAResourcesSchedulerSpec `json:"spec,omitempty"`
	// status is what the operator last saw.
	Status NUMAResourcesSchedulerStatus `json:"status,omitempty"`
}

// NUMAResourcesSchedulerList is a list of NUMAResourcesScheduler objects.
// +kubebuilder:object:root=true
type NUMAResourcesSchedulerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NUMAResourcesScheduler `json:"items"`
}

// NUMAResourcesSchedulerSpec configures the scheduler.
type NUMAResourcesSchedulerSpec struct {
	// imageSpec is the scheduler's image. Leave it out to run the scheduler that ships with the operator.
	// The stock scheduler runs on the same configuration.
	SchedulerImage string `json:"imageSpec,omitempty"`
	// schedulerName is what pods put in spec.schedulerName: anything but default-scheduler. Default: topo-aware-scheduler.
	SchedulerName string `json:"schedulerName,omitempty"`
	// logLevel sets how much the scheduler logs.
	// +kubebuilder:default=Normal
	LogLevel LogLevel `json:"logLevel,omitempty"`
	// cacheResyncPeriod is how long a stock exporter may take to show a change, rounded to seconds.
	// 0 turns off the stock scheduler's cache, and means 5s to the Nodeworks scheduler. Default: 5s.
	CacheResyncPeriod Duration `json:"cacheResyncPeriod,omitempty"`
	// cacheResyncDebug, when DumpJSONFile, gives the stock scheduler /run/pfpstatus for fingerprint dumps.
	// Default: DumpJSONFile.
	CacheResyncDebug CacheResyncDebugMode `json:"cacheResyncDebug,omitempty"`
	// schedulerInformer says whether the stock scheduler watches pods for itself. The Nodeworks scheduler ignores it.
	// Default: Shared from OpenShift 4.20 on, else Dedicated.
	SchedulerInformer SchedulerInformerMode `json:"schedulerInformer,omitempty"`
	// cacheResyncDetection says which pods of other schedulers the stock scheduler reacts to: those with exclusive
	// resources (Relaxed) or all (Aggressive). The Nodeworks scheduler ignores it. Default: Relaxed.
	CacheResyncDetection CacheResyncDetectionMode `json:"cacheResyncDetection,omitempty"`
	// scoringStrategy ranks the nodes that can take a pod.
	ScoringStrategy *ScoringStrategy `json:"scoringStrategy,omitempty"`
	// preemptionMode, when Enabled, lets a pod evict pods of lower priority whose zones it then fits. Default: Disabled.
	PreemptionMode Switch `json:"preemptionMode,omitempty"`
	// replicas is the number of scheduler pods, of which one leads: from 0 to the number of control-plane nodes.
	// On HyperShift the workers count in their place, and on a managed cluster all nodes set the limit.
	// Default: 3 with three control-plane nodes, else 1.
	Replicas *int32 `json:"replicas,omitempty"`
}

// CacheResyncDebugMode says whether the scheduler gets a folder for fingerprint dumps.
// +kubebuilder:validation:Enum=Disabled;DumpJSONFile
type CacheResyncDebugMode string

// The values of cacheResyncDebug.
const (
	CacheResyncDebugDisabled     CacheResyncDebugMode = "Disabled"
	CacheResyncDebugDumpJSONFile CacheResyncDebugMode = "DumpJSONFile"
)

// SchedulerInformerMode says whether the plugin watches pods for itself.
// +kubebuilder:validation:Enum=Shared;Dedicated
type SchedulerInformerMode string

// The values of schedulerInformer.
const (
	SchedulerInformerShared    SchedulerInformerMode = "Shared"
	SchedulerInformerDedicated SchedulerInformerMode = "Dedicated"
)

// CacheResyncDetectionMode says which pods of other schedulers the plugin reacts to.
// +kubebuilder:validation:Enum=Relaxed;Aggressive
type CacheResyncDetectionMode string

// The values of cacheResyncDetection.
const (
	CacheResyncDetectionRelaxed    CacheResyncDetectionMode = "Relaxed"
	CacheResyncDetectionAggressive CacheResyncDetectionMode = "Aggressive"
)

// ScoringStrategyType names a way to rank nodes.
// +kubebuilder:validation:Enum=MostAllocated;BalancedAllocation;LeastAllocated
type ScoringStrategyType string

// Pack zones, use each zone's resources evenly, or spread over zones.
const (
	MostAllocated      ScoringStrategyType = "MostAllocated"
	BalancedAllocation ScoringStrategyType = "BalancedAllocation"
	LeastAllocated     ScoringStrategyType = "LeastAllocated"
)

// ScoringStrategy ranks the nodes that can take a pod.
type ScoringStrategy struct {
	// type packs zones (MostAllocated), spreads over them (LeastAllocated) or uses their resources evenly
	// (BalancedAllocation). Default: LeastAllocated.
	Type ScoringStrategyType `json:"type,omitempty"`
	// resources gives some resources more say in the score. Default: all have the same.
	Resources []ResourceWeight `json:"resources,omitempty"`
}

// ResourceWeight is the say that one resource has in a score.
type ResourceWeight struct {
	// name is a resource, such as cpu.
	// +required
	Name string `json:"name"`
	// weight below 1 counts as 1.
	Weight int64 `json:"weight,omitempty"`
}

// NUMAResourcesSchedulerStatus is what the operator last saw.
type NUMAResourcesSchedulerStatus struct {
	// deployment runs the scheduler.
	Deployment NamespacedName `json:"deployment,omitzero,omitempty"`
	// schedulerName is the name in force.
	SchedulerName string `json:"schedulerName,omitempty"`
	// cacheResyncPeriod is the period in force, after rounding.
	CacheResyncPeriod Duration `json:"cacheResyncPeriod,omitempty"`
	// conditions are Available, Upgradeable, Progressing, Degraded, DedicatedInformerActive and NodeworksScheduler.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// relatedObjects names the scheduler's namespace and Deployment.
	RelatedObjects []RelatedObject `json:"relatedObjects,omitempty"`
}
