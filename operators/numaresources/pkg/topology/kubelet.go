package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// Policy is a policy of the kubelet's topology manager.
type Policy string

// The topology manager's policies.
const (
	PolicyNone           Policy = "none"
	PolicyBestEffort     Policy = "best-effort"
	PolicyRestricted     Policy = "restricted"
	PolicySingleNUMANode Policy = "single-numa-node"
)

// Scope is what the topology manager aligns as one.
type Scope string

// The topology manager's scopes.
const (
	ScopeContainer Scope = "container"
	ScopePod       Scope = "pod"
)

// Policies of the CPU and memory managers, spelled as the kubelet does.
const (
	CPUPolicyNone      = "none"
	CPUPolicyStatic    = "static"
	MemoryPolicyNone   = "None"
	MemoryPolicyStatic = "Static"
)

// Policy options that bear on admission.
const (
	OptionPreferClosestNUMANodes    = "prefer-closest-numa-nodes"
	OptionFullPCPUsOnly             = "full-pcpus-only"
	OptionAlignBySocket             = "align-by-socket"
	OptionDistributeCPUsAcrossNUMA  = "distribute-cpus-across-numa"
	OptionDistributeCPUsAcrossCores = "distribute-cpus-across-cores"
	OptionPreferUncoreCache         = "prefer-align-cpus-by-uncorecache"
)

// Options are the policy options of one manager.
type Options map[string]string

// Enabled reports whether a boolean option is on.
func (o Options) Enabled(name string) bool {
	on, err := strconv.ParseBool(o[name])
	return err == nil && on
}

// Settings are the kubelet's settings that bear on admission, under the keys of a KubeletConfiguration.
type Settings struct {
	TopologyManagerPolicy        Policy  `json:"topologyManagerPolicy,omitempty"`
	TopologyManagerScope         Scope   `json:"topologyManagerScope,omitempty"`
	TopologyManagerPolicyOptions Options `json:"topologyManagerPolicyOptions,omitempty"`
	CPUManagerPolicy             string  `json:"cpuManagerPolicy,omitempty"`
	CPUManagerPolicyOptions      Options `json:"cpuManagerPolicyOptions,omitempty"`
	MemoryManagerPolicy          string  `json:"memoryManagerPolicy,omitempty"`
	FeatureGates                 Gates   `json:"featureGates,omitzero"`
}

// Gates are the kubelet's feature gates that bear on admission.
type Gates struct {
	// PodLevelResourceManagers makes the kubelet pin pods that have spec.resources.
	PodLevelResourceManagers bool `json:"PodLevelResourceManagers,omitempty"`
}

// Validate refuses a policy or scope that no kubelet has. Empty ones stand for the defaults.
func (s Settings) Validate() error {
	if !slices.Contains([]Policy{"", PolicyNone, PolicyBestEffort, PolicyRestricted, PolicySingleNUMANode}, s.TopologyManagerPolicy) {
		return fmt.Errorf("topology manager policy %q is not none, best-effort, restricted or single-numa-node", s.TopologyManagerPolicy)
	}
	if !slices.Contains([]Scope{"", ScopeContainer, ScopePod}, s.TopologyManagerScope) {
		return fmt.Errorf("topology manager scope %q is not container or pod", s.TopologyManagerScope)
	}
	return nil
}

// Source says where the exporter found the kubelet's settings.
type Source string

// The sources, from the one that wins to the last resort.
const (
	SourceFlags       Source = "flags"
	SourceConfigz     Source = "configz"
	SourceConfig      Source = "exporter-config"
	SourceKubeletFile Source = "kubelet-config-file"
	SourceDefaults    Source = "defaults"
)

// Kubelet is what is known of a node's kubelet. The policies and the scope are never empty.
type Kubelet struct {
	Settings
	Source Source `json:"source"`
	// OptionsKnown is false when the source gave no more than the topology manager's policy and scope.
	OptionsKnown bool `json:"optionsKnown"`
}

// WithDefaults returns the settings with the kubelet's defaults in place of empty policies and scope.
func (s Settings) WithDefaults() Settings {
	s.TopologyManagerPolicy = cmp.Or(s.TopologyManagerPolicy, PolicyNone)
	s.TopologyManagerScope = cmp.Or(s.TopologyManagerScope, ScopeContainer)
	s.CPUManagerPolicy = cmp.Or(s.CPUManagerPolicy, CPUPolicyNone)
	s.MemoryManagerPolicy = cmp.Or(s.MemoryManagerPolicy, MemoryPolicyNone)
	return s
}

// InferManagers sets the CPU and memory managers' policies from what the zones offer:
// a kubelet reports allocatable CPUs or memory only if it pins them.
func (s *Settings) InferManagers(zones []Zone) {
	s.CPUManagerPolicy, s.MemoryManagerPolicy = CPUPolicyNone, MemoryPolicyNone
	for _, zone := range zones {
		if zone.Resources[ResourceCPU].Allocatable > 0 {
			s.CPUManagerPolicy = CPUPolicyStatic
		}
		if zone.Resources[ResourceMemory].Allocatable > 0 {
			s.MemoryManagerPolicy = MemoryPolicyStatic
		}
	}
}
