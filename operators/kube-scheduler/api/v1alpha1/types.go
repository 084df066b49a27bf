package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HostedScheduler runs a kube-scheduler for the hosted cluster whose HostedControlPlane is in the same namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hsched
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.status.mode`
// +kubebuilder:printcolumn:name="Pods",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=`.status.image`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type HostedScheduler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec tunes the scheduler. It may be empty.
	// +optional
	// +kubebuilder:default={}
	Spec HostedSchedulerSpec `json:"spec"`
	// status describes what was last deployed, which a refused spec does not change.
	// +optional
	Status HostedSchedulerStatus `json:"status,omitzero"`
}

// HostedSchedulerList is a list of HostedSchedulers.
//
// +kubebuilder:object:root=true
type HostedSchedulerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HostedScheduler `json:"items"`
}

// HostedSchedulerSpec tunes the scheduler. Every field is optional.
//
// +kubebuilder:validation:XValidation:rule="self.mode == 'Takeover' || !has(self.profiles) || self.profiles.all(p, p.name != 'default-scheduler')",message="only mode Takeover may serve default-scheduler; rename or remove that profile",fieldPath=".profiles"
type HostedSchedulerSpec struct {
	// mode is Secondary to run beside HyperShift's scheduler and serve only pods that ask for one of
	// the profiles, or Takeover to serve default-scheduler too.
	// +optional
	// +kubebuilder:default=Secondary
	Mode Mode `json:"mode,omitempty"`

	// profiles are the schedulers that pods can name in spec.schedulerName. With none, Secondary serves
	// nodeworks-scheduler. Takeover serves default-scheduler whether it is listed or not.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Profiles []Profile `json:"profiles,omitempty"`

	// clientConnection limits the scheduler's requests to the hosted cluster's API server. Binding a pod takes one.
	// +optional
	ClientConnection ClientConnection `json:"clientConnection,omitzero"`

	// logLevel is the scheduler's verbosity. Default: 2.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10
	LogLevel *int32 `json:"logLevel,omitempty"`

	// replicas is the number of pods; one leads. More than one needs as many zones.
	// Default: 1 or 2, by the HostedControlPlane's controllerAvailabilityPolicy.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=5
	Replicas *int32 `json:"replicas,omitempty"`

	// image has a plain kube-scheduler on its PATH. It is given no feature gates and does not follow
	// the cluster's upgrades. Default: the image of HyperShift's own scheduler.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._:/@-]*$`
	Image string `json:"image,omitempty"`
}

// Mode says how the scheduler stands to HyperShift's own.
//
// +kubebuilder:validation:Enum=Secondary;Takeover
type Mode string

// The modes.
const (
	Secondary Mode = "Secondary"
	Takeover  Mode = "Takeover"
)

// Profile is one scheduler name and the way it scores nodes.
//
// +kubebuilder:validation:XValidation:rule="!has(self.scoringStrategy) || !has(self.preset) || self.preset != 'NoScoring'",message="preset NoScoring takes no scoringStrategy",fieldPath=".scoringStrategy"
type Profile struct {
	// name is what pods put in spec.schedulerName: a DNS name in lower case.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name"`

	// preset is the OpenShift profile to start from: LowNodeUtilization spreads pods, HighNodeUtilization packs
	// them, and NoScoring takes any node that fits. Default: the HostedControlPlane's spec.configuration.scheduler.profile.
	// +optional
	Preset Preset `json:"preset,omitempty"`

	// scoringStrategy changes how a node's free resources count.
	// +optional
	ScoringStrategy *ScoringStrategy `json:"scoringStrategy,omitempty"`
}

// Preset is one of OpenShift's scheduler profiles.
//
// +kubebuilder:validation:Enum=LowNodeUtilization;HighNodeUtilization;NoScoring
type Preset string

// The presets.
const (
	LowNodeUtilization  Preset = "LowNodeUtilization"
	HighNodeUtilization Preset = "HighNodeUtilization"
	NoScoring           Preset = "NoScoring"
)

// ScoringStrategy configures the scheduler's NodeResourcesFit plugin.
//
// +kubebuilder:validation:XValidation:rule="has(self.shape) == (has(self.type) && self.type == 'RequestedToCapacityRatio')",message="shape goes with type RequestedToCapacityRatio: set both or neither",fieldPath=".shape"
type ScoringStrategy struct {
	// type is the way of scoring. Default: MostAllocated under HighNodeUtilization, else LeastAllocated.
	// +optional
	Type ScoringType `json:"type,omitempty"`

	// resources are those that count, and how much. Default: cpu and memory, equally.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Resources []ResourceWeight `json:"resources,omitempty"`

	// shape gives the score at some levels of utilization; those between are interpolated.
	// +optional
	// +listType=map
	// +listMapKey=utilization
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=101
	Shape []ShapePoint `json:"shape,omitempty"`
}

// ScoringType is a way of scoring a node's resources.
//
// +kubebuilder:validation:Enum=LeastAllocated;MostAllocated;RequestedToCapacityRatio
type ScoringType string

// The ways of scoring.
const (
	LeastAllocated           ScoringType = "LeastAllocated"
	MostAllocated            ScoringType = "MostAllocated"
	RequestedToCapacityRatio ScoringType = "RequestedToCapacityRatio"
)

// ResourceWeight says how much one resource counts in a node's score.
type ResourceWeight struct {
	// name is the resource's, such as cpu or nvidia.com/gpu.
	// +required
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^(cpu|memory|ephemeral-storage|hugepages-[0-9A-Za-z]+|[a-z0-9.-]+/[A-Za-z0-9._-]+)$`
	Name string `json:"name"`

	// weight is relative to the other resources'.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	Weight int32 `json:"weight"`
}

// ShapePoint is the score of a node at one level of utilization.
type ShapePoint struct {
	// utilization is in percent.
	// +required
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Utilization int32 `json:"utilization"`

	// score is higher for nodes to be preferred.
	// +required
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10
	Score int32 `json:"score"`
}

// ClientConnection limits the scheduler's requests. Binding a pod takes one.
type ClientConnection struct {
	// qps is the number of requests a second. Default: 50.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100000
	QPS *int32 `json:"qps,omitempty"`

	// burst is the number of requests that may go at once. Default: twice qps.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=200000
	Burst *int32 `json:"burst,omitempty"`
}
