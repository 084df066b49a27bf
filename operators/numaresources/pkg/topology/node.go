// Package topology defines what the exporter says about a node: the content of a
// NodeResourceTopology with the extra attributes that exact prediction needs, and the Lease
// that shows whether that content is current. The exporter links it, so it imports only API types.
package topology

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// ResourceName is core/v1's type of that name. The exporter cannot afford to link that package.
type ResourceName string

// The resources that are not devices.
const (
	ResourceCPU    ResourceName = "cpu"
	ResourceMemory ResourceName = "memory"
	// HugePagesPrefix is followed by the size of a page.
	HugePagesPrefix = "hugepages-"
)

// Node is the content of one NodeResourceTopology.
type Node struct {
	Name string
	// Zones are sorted by ID.
	Zones   []Zone
	Kubelet Kubelet
	// Fingerprint covers the namespaces and names of the node's pods. It is empty when turned off.
	Fingerprint string
	// FingerprintMethod is podfingerprint.MethodAll or MethodWithExclusiveResources.
	FingerprintMethod string
	// Placement and Zone.Placement are package numaplacement's encoding of each container's zone,
	// by which the stock scheduler preempts.
	Placement string

	// Extended is set when the extra attributes are present. Without them, as from the stock exporter,
	// the fields below, the layout of each zone's CPUs and Kubelet's options are unknown.
	Extended bool
	// Devices are sorted by resource and zones.
	Devices []DevicePool
	// Pods are those that hold, or by their spec could hold, exclusive resources: Guaranteed
	// pods and pods with extended resources. They are sorted by namespace and name.
	Pods []Pod
	// LeaseNamespace holds the node's Lease. It is empty if the exporter keeps none.
	LeaseNamespace string
}

// Zone is one NUMA node.
type Zone struct {
	ID int
	// Distances gives the cost of reaching each zone, by ID.
	Distances map[int]int64
	// Resources has CPUs only under the static CPU manager, and memory and hugepages only under the
	// static memory manager. A device on several zones counts in each. Memory that is pinned to
	// several zones fills them from the lowest ID, so only the sum over those zones is exact.
	Resources map[ResourceName]Amounts
	Placement string
	// Sockets lay out the zone's CPUs, sorted by ID.
	Sockets []Socket
	// AllocatableCPUs are those that the kubelet may pin: the zone's CPUs less the reserved ones.
	AllocatableCPUs CPUSet
	// UncoreCaches are sorted by ID. They are given only under OptionPreferUncoreCache, and if the kernel describes them.
	UncoreCaches []UncoreCache
}

// UncoreCache is the part of what the kubelet takes for a last-level cache that lies in one zone.
type UncoreCache struct {
	ID   int    `json:"id"`
	CPUs CPUSet `json:"cpus"`
}

// Socket is the part of a processor package that lies in one zone.
type Socket struct {
	ID int `json:"id"`
	// Cores gives the threads of each core, sorted by their lowest CPU.
	Cores []CPUSet `json:"cores"`
}

// Amounts are counts, or bytes for memory and hugepages.
type Amounts struct {
	Capacity, Allocatable, Available int64
}

// DevicePool counts the healthy devices of one resource that touch the same zones.
type DevicePool struct {
	Resource ResourceName `json:"resource"`
	// Zones is empty for devices that report no topology.
	Zones       ZoneSet `json:"zones,omitzero"`
	Allocatable int64   `json:"allocatable"`
	Available   int64   `json:"available"`
}

// Pod is a pod that the kubelet counts as active.
type Pod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// UID is set once the pod's admission is known to have ended before the scan began. Until then
	// Containers may be partial, or those of an earlier pod of this name.
	UID types.UID `json:"uid,omitempty"`
	// Excluded pods match the exporter's podExclude. What they hold is still shown as available.
	Excluded bool `json:"excluded,omitempty"`
	// Containers are the sidecars and app containers that hold something, in spec order.
	// The kubelet does not show what plain init containers left taken.
	Containers []Container `json:"containers,omitempty"`
}

// Container is what one container holds.
type Container struct {
	// Name is empty for CPUs and memory that are pinned to the pod as a whole.
	Name string `json:"name,omitempty"`
	CPUs CPUSet `json:"cpus,omitempty"`
	// Memory has the bytes of memory and of each hugepage size that are pinned to MemoryZones.
	// While they are, those zones serve no other set of zones.
	Memory      map[ResourceName]int64 `json:"memory,omitempty"`
	MemoryZones ZoneSet                `json:"memoryZones,omitzero"`
	Devices     []DeviceUse            `json:"devices,omitempty"`
}

// DeviceUse counts the devices that a container holds from one DevicePool.
// A device that has turned unhealthy is in no pool, and is left out.
type DeviceUse struct {
	Resource ResourceName `json:"resource"`
	Zones    ZoneSet      `json:"zones,omitzero"`
	Count    int64        `json:"count"`
}

// ThreadsPerCore divides CPUs by cores and rounds down, as the kubelet does. It is 0 if the layout is unknown.
func (n *Node) ThreadsPerCore() int {
	var cpus, cores int
	for _, zone := range n.Zones {
		for _, socket := range zone.Sockets {
			cores += len(socket.Cores)
			for _, threads := range socket.Cores {
				cpus += len(threads)
			}
		}
	}
	return cpus / max(cores, 1)
}

// IsMemory reports whether the memory manager is the one that pins a resource.
func IsMemory[Name ~string](name Name) bool {
	return ResourceName(name) == ResourceMemory || strings.HasPrefix(string(name), HugePagesPrefix)
}
