package v1

// Setting is an annotation together with the one value that turns it on.
// +kubebuilder:object:generate=false
type Setting struct{ Key, Value string }

// In reports whether the annotations turn the setting on.
func (s Setting) In(annotations map[string]string) bool { return annotations[s.Key] == s.Value }

var (
	// PauseReconciliation, on either resource, stops every write for it.
	PauseReconciliation = Setting{"config.numa-operator.openshift.io/pause-reconciliation", "enabled"}
	// ClusterDefinesTopologyAPI, on a NUMAResourcesOperator, leaves the NodeResourceTopology CRD to others.
	ClusterDefinesTopologyAPI = Setting{"config.numa-operator.openshift.io/nrt-api-definition", "cluster"}
	// MultiplePoolsPerGroup, on a NUMAResourcesOperator, lets one selector match several pools.
	MultiplePoolsPerGroup = Setting{"config.node.openshift-kni.io/multiple-pools-per-tree", "enabled"}
	// CustomSELinuxPolicy, on a node group, installs the legacy SELinux policy through a MachineConfig.
	CustomSELinuxPolicy = Setting{"config.node.openshift-kni.io/selinux-policy", "custom"}
	// GuaranteedScheduler, on a NUMAResourcesScheduler, gives its pods the Guaranteed QoS class.
	GuaranteedScheduler = Setting{"config.numa-operator.openshift.io/scheduler-qos-request", "guaranteed"}
)
