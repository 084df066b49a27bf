package v1

// Setting is an annotation together with the one value that turns it on.
// +kubebuilder:object:generate=false
type Setting struct{ Key, Value string }

// In reports whether the annotations turn the setting on.
func (s Setting) In(annotations map[string]string) bool { return annotations[s.Key] == s.Value }

var (
	// PauseReconciliation goes on either resource. It stops every write for it.
	PauseReconciliation = Setting{"config.numa-operator.openshift.io/pause-reconciliation", "enabled"}
	// ClusterDefinesTopologyAPI goes on a NUMAResourcesOperator. It leaves the NodeResourceTopology CRD to others.
	ClusterDefinesTopologyAPI = Setting{"config.numa-operator.openshift.io/nrt-api-definition", "cluster"}
	// MultiplePoolsPerGroup goes on a NUMAResourcesOperator. It lets one selector match several pools.
	MultiplePoolsPerGroup = Setting{"config.node.openshift-kni.io/multiple-pools-per-tree", "enabled"}
	// CustomSELinuxPolicy goes on a node group. It installs the legacy SELinux policy through a MachineConfig.
	CustomSELinuxPolicy = Setting{"config.node.openshift-kni.io/selinux-policy", "custom"}
	// GuaranteedScheduler goes on a NUMAResourcesScheduler. It gives its pods the Guaranteed QoS class.
	GuaranteedScheduler = Setting{"config.numa-operator.openshift.io/scheduler-qos-request", "guaranteed"}
)
