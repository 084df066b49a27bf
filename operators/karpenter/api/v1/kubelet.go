package v1

import (
	"encoding/json"
	"maps"
	"reflect"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// KubeletConfiguration holds settings of the kubelet.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.imageGCLowThresholdPercent) && has(self.imageGCHighThresholdPercent) && self.imageGCLowThresholdPercent >= self.imageGCHighThresholdPercent)",message="imageGCLowThresholdPercent must be below imageGCHighThresholdPercent"
// +kubebuilder:validation:XValidation:rule="!(has(self.maxPods) && has(self.podsPerCore) && self.maxPods < self.podsPerCore)",message="maxPods must be at least podsPerCore"
// +kubebuilder:validation:XValidation:rule="!has(self.evictionSoft) || self.evictionSoft.all(s, has(self.evictionSoftGracePeriod) && s in self.evictionSoftGracePeriod)",message="each signal in evictionSoft needs an entry in evictionSoftGracePeriod"
// +kubebuilder:validation:XValidation:rule="!has(self.evictionSoftGracePeriod) || self.evictionSoftGracePeriod.all(s, has(self.evictionSoft) && s in self.evictionSoft)",message="each signal in evictionSoftGracePeriod needs an entry in evictionSoft"
// +kubebuilder:validation:XValidation:rule="!has(self.evictionSoft) || !has(self.evictionHard) || !self.evictionSoft.exists(s, s in self.evictionHard && self.evictionSoft[s].matches('^.+%$') && self.evictionHard[s].matches('^.+%$') && double(self.evictionSoft[s].substring(0, size(self.evictionSoft[s]) - 1)) < double(self.evictionHard[s].substring(0, size(self.evictionHard[s]) - 1)))",message="a percentage in evictionSoft must be at least that in evictionHard"
// +kubebuilder:validation:XValidation:rule="!has(self.evictionSoft) || !has(self.evictionHard) || !self.evictionSoft.exists(s, s in self.evictionHard && isQuantity(self.evictionSoft[s]) && isQuantity(self.evictionHard[s]) && quantity(self.evictionSoft[s]).isLessThan(quantity(self.evictionHard[s])))",message="an amount in evictionSoft must be at least that in evictionHard"
type KubeletConfiguration struct {
	PlannedKubeletSettings `json:",inline"`

	// Other holds every further field, as written.
	Other map[string]json.RawMessage `json:"-"`
}

// PlannedKubeletSettings are those that Karpenter needs to know of. Each means what it means to the kubelet.
type PlannedKubeletSettings struct {
	// maxPods is the most pods on a node.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2500
	MaxPods int32 `json:"maxPods,omitempty"`
	// podsPerCore is the most pods for each of its CPUs.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2500
	PodsPerCore int32 `json:"podsPerCore,omitempty"`
	// systemReserved is kept from pods, for the operating system.
	SystemReserved Reservations `json:"systemReserved,omitempty"`
	// kubeReserved is kept from pods, for the kubelet and the container runtime.
	KubeReserved Reservations `json:"kubeReserved,omitempty"`
	// evictionHard gives, by signal, the amount or percentage below which pods are evicted at once.
	EvictionHard EvictionThresholds `json:"evictionHard,omitempty"`
	// evictionSoft gives that below which they are evicted after a grace period.
	EvictionSoft EvictionThresholds `json:"evictionSoft,omitempty"`
	// evictionSoftGracePeriod gives that period by signal, such as 1m30s.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:XValidation:rule="self.all(s, s in ['memory.available', 'nodefs.available', 'nodefs.inodesFree', 'imagefs.available', 'imagefs.inodesFree', 'pid.available'])",message="the signals are memory.available, nodefs.available, nodefs.inodesFree, imagefs.available, imagefs.inodesFree and pid.available"
	EvictionSoftGracePeriod map[string]string `json:"evictionSoftGracePeriod,omitempty"`
	// evictionMaxPodGracePeriod is the most seconds that a pod gets to stop in a soft eviction.
	EvictionMaxPodGracePeriod *int32 `json:"evictionMaxPodGracePeriod,omitempty"`
	// imageGCHighThresholdPercent is the disk usage at which unused images are removed.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	ImageGCHighThresholdPercent *int32 `json:"imageGCHighThresholdPercent,omitempty"`
	// imageGCLowThresholdPercent is the disk usage at which that stops.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	ImageGCLowThresholdPercent *int32 `json:"imageGCLowThresholdPercent,omitempty"`
	// cpuCFSQuota says whether containers' CPU limits are enforced.
	CPUCFSQuota *bool `json:"cpuCFSQuota,omitempty"`
}

// Reservations are amounts of resources that pods do not get.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=20
// +kubebuilder:validation:XValidation:rule="self.all(r, r in ['cpu', 'memory', 'ephemeral-storage', 'pid'])",message="the resources are cpu, memory, ephemeral-storage and pid"
// +kubebuilder:validation:XValidation:rule="!self.exists(r, size(self[r]) == 0 || self[r].startsWith('-'))",message="an amount must be neither empty nor negative"
type Reservations map[string]string

// EvictionThresholds gives a threshold for each signal.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=20
// +kubebuilder:validation:XValidation:rule="self.all(s, s in ['memory.available', 'nodefs.available', 'nodefs.inodesFree', 'imagefs.available', 'imagefs.inodesFree', 'pid.available'])",message="the signals are memory.available, nodefs.available, nodefs.inodesFree, imagefs.available, imagefs.inodesFree and pid.available"
// +kubebuilder:validation:XValidation:rule="!self.exists(s, size(self[s]) == 0)",message="a threshold must not be empty"
type EvictionThresholds map[string]EvictionThreshold

// EvictionThreshold is an amount or a percentage.
//
// +kubebuilder:validation:MaxLength=64
type EvictionThreshold string

// IsZero reports whether nothing is planned with.
func (s PlannedKubeletSettings) IsZero() bool {
	return reflect.DeepEqual(s, PlannedKubeletSettings{})
}

// IsZero reports whether no setting is given.
func (k KubeletConfiguration) IsZero() bool {
	return k.PlannedKubeletSettings.IsZero() && len(k.Other) == 0
}

// UnmarshalJSON keeps in Other whatever the typed fields do not hold. That includes a value of the wrong type,
// stored before its field had a schema: an error here would stop every class from being listed.
func (k *KubeletConfiguration) UnmarshalJSON(text []byte) error {
	*k = KubeletConfiguration{}
	if err := json.Unmarshal(text, &k.Other); err != nil {
		return err
	}
	// Unlike encoding/json, this decoder minds case, as the API server and the kubelet do.
	if kjson.Unmarshal(text, &k.PlannedKubeletSettings) != nil {
		k.PlannedKubeletSettings = PlannedKubeletSettings{}
	}
	typed, err := k.Fields()
	for key := range typed {
		delete(k.Other, key)
	}
	if len(k.Other) == 0 {
		k.Other = nil
	}
	return err
}

// MarshalJSON writes the typed fields and Other as one object.
func (k KubeletConfiguration) MarshalJSON() ([]byte, error) {
	typed, err := k.Fields()
	if err != nil {
		return nil, err
	}
	all := map[string]json.RawMessage{}
	maps.Copy(all, k.Other)
	maps.Copy(all, typed)
	return json.Marshal(all)
}

// Fields returns the settings that are given, by their names in JSON.
func (s PlannedKubeletSettings) Fields() (map[string]json.RawMessage, error) {
	text, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	return fields, json.Unmarshal(text, &fields)
}
