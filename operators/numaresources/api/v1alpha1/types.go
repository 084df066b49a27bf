// Package v1alpha1 describes the deprecated version of both resources, so that the CRDs go on serving it.
// The API server stores such objects as v1, and the operator reads only that.
//
// +groupName=nodetopology.openshift.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
)

// NUMAResourcesOperator runs a topology exporter on each node of its node groups. Use v1, which describes the fields.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=numaresop
// +kubebuilder:subresource:status
// +kubebuilder:deprecatedversion:warning="use nodetopology.openshift.io/v1; disablePodsFingerprinting is not stored, so set config.podsFingerprinting"
type NUMAResourcesOperator struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   NUMAResourcesOperatorSpec   `json:"spec,omitempty"`
	Status NUMAResourcesOperatorStatus `json:"status,omitempty"`
}

// NUMAResourcesOperatorSpec says where exporters run and how.
type NUMAResourcesOperatorSpec struct {
	NodeGroups    []NodeGroup `json:"nodeGroups,omitempty"`
	ExporterImage string      `json:"imageSpec,omitempty"`
	// +kubebuilder:default=Normal
	LogLevel    numav1.LogLevel         `json:"logLevel,omitempty"`
	PodExcludes []numav1.NamespacedName `json:"podExcludes,omitempty"`
}

// NodeGroup picks nodes and configures their exporters.
type NodeGroup struct {
	MachineConfigPoolSelector *metav1.LabelSelector `json:"machineConfigPoolSelector,omitempty"`
	// disablePodsFingerprinting is accepted but not stored. Set config.podsFingerprinting.
	DisablePodsFingerprinting *bool            `json:"disablePodsFingerprinting,omitempty"`
	Config                    *NodeGroupConfig `json:"config,omitempty"`
}

// NodeGroupConfig tunes the exporters of a node group.
type NodeGroupConfig struct {
	PodsFingerprinting numav1.PodsFingerprintingMode `json:"podsFingerprinting,omitempty"`
	InfoRefreshMode    numav1.InfoRefreshMode        `json:"infoRefreshMode,omitempty"`
	InfoRefreshPeriod  numav1.Duration               `json:"infoRefreshPeriod,omitempty"`
}

// NUMAResourcesOperatorStatus is what the operator last saw.
type NUMAResourcesOperatorStatus struct {
	DaemonSets         []numav1.NamespacedName `json:"daemonsets,omitempty"`
	MachineConfigPools []MachineConfigPool     `json:"machineconfigpools,omitempty"`
	Conditions         []metav1.Condition      `json:"conditions,omitempty"`
}

// MachineConfigPool describes one MachineConfigPool of a node group.
type MachineConfigPool struct {
	Name       string                 `json:"name"`
	Conditions []numav1.PoolCondition `json:"conditions,omitempty"`
	Config     *NodeGroupConfig       `json:"config,omitempty"`
}

// NUMAResourcesScheduler runs a NUMA-aware scheduler. Use v1, which describes the fields.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=numaressched
// +kubebuilder:subresource:status
// +kubebuilder:deprecatedversion
type NUMAResourcesScheduler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   NUMAResourcesSchedulerSpec   `json:"spec,omitempty"`
	Status NUMAResourcesSchedulerStatus `json:"status,omitempty"`
}

// NUMAResourcesSchedulerSpec configures the scheduler.
type NUMAResourcesSchedulerSpec struct {
	SchedulerImage string `json:"imageSpec,omitempty"`
	SchedulerName  string `json:"schedulerName,omitempty"`
	// +kubebuilder:default=Normal
	LogLevel          numav1.LogLevel `json:"logLevel,omitempty"`
	CacheResyncPeriod numav1.Duration `json:"cacheResyncPeriod,omitempty"`
}

// NUMAResourcesSchedulerStatus is what the operator last saw.
type NUMAResourcesSchedulerStatus struct {
	Deployment    numav1.NamespacedName `json:"deployment,omitempty"`
	SchedulerName string                `json:"schedulerName,omitempty"`
	Conditions    []metav1.Condition    `json:"conditions,omitempty"`
}
