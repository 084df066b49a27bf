package admission

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Machine is the part of a node that does not change as pods come and go.
type Machine struct {
	policy topology.Policy
	scope  topology.Scope
	zones  zoneSet
	// prefersClosest is the option prefer-closest-numa-nodes.
	prefersClosest certainty
	distances      map[int]map[int]int64
	// resources are those that the kubelet aligns, sorted by name.
	resources []stock
	// bins counts the bins of all resources.
	bins int
	cpu  cpuManager
	// pinsMemory is set under the static memory manager.
	pinsMemory bool
	// pinsPods is set if the kubelet pins pods that have spec.resources.
	pinsPods bool
}

type manager int8

// The managers, in the order in which the kubelet lets them allocate.
const (
	byDeviceManager manager = iota
	byCPUManager
	byMemoryManager
)

// A stock is the machine's supply of one resource, in bins of interchangeable units. Bin n is zone n.
// After the zones come bins for devices that touch several zones, or none.
type stock struct {
	name    corev1.ResourceName
	manager manager
	bins    []bin
	// offset is where the resource's bins start among those of all resources.
	offset int
	// zones are those that its manager allocates from.
	zones zoneSet
	// offersBare says whether its manager's offers can include the other zones too.
	offersBare certainty
	// unhealthy counts devices that no exporter shows, but that the kubelet includes in what a zone could hold.
	unhealthy int64
}

type bin struct {
	zones zoneSet
	// size is what the bin's manager takes it to hold when it asks how few zones a request needs.
	size        int64
	allocatable int64
}

// A binSet is to the bins of one resource what a zoneSet is to zones.
type binSet = zoneSet

// NewMachine reads a node's topology. The Node's status tells of unhealthy devices and the kubelet's version; it may be nil.
func NewMachine(report *topology.Node, status *corev1.NodeStatus) (*Machine, error) {
	if len(report.Zones) == 0 {
		return nil, errors.New("it lists no NUMA zone")
	}
	settings := report.Kubelet.Settings
	m := &Machine{policy: settings.TopologyManagerPolicy, scope: settings.TopologyManagerScope, pinsPods: settings.FeatureGates.PodLevelResourceManagers}
	names := map[corev1.ResourceName]bool{}
	for _, zone := range report.Zones {
		m.zones |= only(zone.ID)
		for name, amounts := range zone.Resources {
			if amounts.Allocatable > 0 {
				names[corev1.ResourceName(name)] = true
			}
		}
	}
	if m.policy == topology.PolicyRestricted || m.policy == topology.PolicyBestEffort {
		m.prefersClosest = judge(settings.TopologyManagerPolicyOptions.Enabled(topology.OptionPreferClosestNUMANodes), !report.Kubelet.OptionsKnown)
		m.distances = map[int]map[int]int64{}
		for _, zone := range report.Zones {
			m.distances[zone.ID] = zone.Distances
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		s, err := newStock(name, report, status)
		if err != nil {
			return nil, err
		}
		s.offset = m.bins
		m.bins += len(s.bins)
		m.resources = append(m.resources, s)
	}
	m.pinsMemory = names[corev1.ResourceMemory]
	m.cpu = newCPUManager(report, status)
	return m, nil
}

func newStock(name corev1.ResourceName, report *topology.Node, status *corev1.NodeStatus) (stock, error) {
	s := stock{name: name, bins: make([]bin, report.Zones[len(report.Zones)-1].ID+1)}
	switch {
	case name == corev1.ResourceCPU:
		s.manager = byCPUManager
	case topology.IsMemory(name):
		s.manager = byMemoryManager
	}
	for _, zone := range report.Zones {
		amounts := zone.Resources[topology.ResourceName(name)]
		b := bin{zones: only(zone.ID), size: amounts.Allocatable, allocatable: amounts.Allocatable}
		if s.manager == byCPUManager {
			b.size = max(b.size, amounts.Capacity)
		}
		if b.size > 0 || s.manager == byMemoryManager {
			s.zones |= b.zones
		}
		s.bins[zone.ID] = b
	}
	if s.manager != byDeviceManager {
		return s, nil
	}
	if status != nil {
		capacity, allocatable := status.Capacity[name], status.Allocatable[name]
		s.unhealthy = max(0, capacity.Value()-allocatable.Value())
	}
	// A zone whose devices are all unhealthy looks bare, but not to the kubelet.
	s.offersBare = max(runs(status, skipsBareZones).not(), judge(false, s.unhealthy > 0))
	for _, pool := range report.Devices {
		if pool.Resource != topology.ResourceName(name) || pool.Zones.Len() == 1 {
			continue
		}
		// The zones count such a device once each.
		for id := range (pool.Zones & s.zones).All() {
			s.bins[id].size = max(0, s.bins[id].size-pool.Allocatable)
			s.bins[id].allocatable = s.bins[id].size
		}
		s.bins = append(s.bins, bin{zones: pool.Zones, size: pool.Allocatable, allocatable: pool.Allocatable})
	}
	if len(s.bins) > topology.MaxZones {
		return s, fmt.Errorf("devices of %s lie in more than %d different sets of zones", name, topology.MaxZones)
	}
	return s, nil
}

// Equal reports whether the two are alike, so that a Footprint of one fits the other.
func (m *Machine) Equal(other *Machine) bool { return reflect.DeepEqual(m, other) }

// Concerns reports whether this machine's kubelet would give the pod anything of its own.
// If not, the pod is always admitted and changes nothing.
func (m *Machine) Concerns(pod *Pod) bool {
	return m.cannotModel(pod) || slices.ContainsFunc(pod.containers, func(c container) bool { return m.concerns(&c) })
}

func (m *Machine) concerns(c *container) bool {
	return slices.ContainsFunc(c.asks, func(a ask) bool { return m.find(a.resource) != nil })
}

func (m *Machine) cannotModel(pod *Pod) bool { return pod.podLevel && m.pinsPods }

// aligned returns what the topology manager aligns as one: each container, or the pod.
func (m *Machine) aligned(pod *Pod) []container {
	if m.scope == topology.ScopePod && m.policy != topology.PolicyNone {
		return []container{pod.whole}
	}
	return pod.containers
}

// find returns nil for a resource that the kubelet does not align.
func (m *Machine) find(name corev1.ResourceName) *stock {
	for i := range m.resources {
		if m.resources[i].name == name {
			return &m.resources[i]
		}
	}
	return nil
}

// A need is an ask for a resource that the machine aligns.
type need struct {
	*stock
	amount int64
}

// needs returns a container's asks of this machine, in the order of allocation.
func (m *Machine) needs(c *container) []need {
	needs := make([]need, 0, len(c.asks))
	for _, a := range c.asks {
		if s := m.find(a.resource); s != nil {
			needs = append(needs, need{s, a.amount})
		}
	}
	slices.SortStableFunc(needs, func(a, b need) int { return cmp.Compare(a.manager, b.manager) })
	return needs
}

// splitMemory cuts needs into those that are met one by one, and those for memory, which share their zones.
func splitMemory(needs []need) (single, memory []need) {
	i := slices.IndexFunc(needs, func(n need) bool { return n.manager == byMemoryManager })
	if i < 0 {
		return needs, nil
	}
	return needs[:i], needs[i:]
}

// binsIn returns the bins that count toward a set of zones.
func (s *stock) binsIn(zones zoneSet) binSet {
	if s.manager != byDeviceManager {
		return zones
	}
	var bins binSet
	for i, b := range s.bins {
		if b.zones&zones != 0 {
			bins |= only(i)
		}
	}
	return bins
}

func (s *stock) allBins() binSet { return 1<<len(s.bins) - 1 }

func (s *stock) zonesOf(bins binSet) zoneSet {
	var zones zoneSet
	for i := range bins.All() {
		zones |= s.bins[i].zones
	}
	return zones
}

// binOf returns the bin of the devices that touch just these zones, or -1.
func (s *stock) binOf(zones zoneSet) int {
	return slices.IndexFunc(s.bins, func(b bin) bool { return b.zones == zones && b.size > 0 })
}

// sizeIn returns how much a set of zones could hold on an empty node.
func (s *stock) sizeIn(zones zoneSet) int64 {
	var size int64
	for i := range s.binsIn(zones).All() {
		size += s.bins[i].size
	}
	return size
}
