package scan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	podresourcesv1 "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/sysfs"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// ledger sets what containers hold against what the kubelet can allocate.
type ledger struct {
	machine   []sysfs.Zone
	allZones  topology.ZoneSet
	zoneOfCPU map[int]int
	hidden    func(topology.ResourceName) bool
	// picksByCache is set if the kubelet looks at uncore caches.
	picksByCache bool

	// cpuFree and devices have a key for everything allocatable.
	cpuFree           map[int]bool
	devices           map[deviceID]device
	allocatableMemory map[pool]int64
	usedMemory        map[pool]int64
}

// pool is one resource on one set of zones.
type pool struct {
	resource topology.ResourceName
	zones    topology.ZoneSet
}

func (p pool) compare(other pool) int {
	return cmp.Or(cmp.Compare(p.resource, other.resource), cmp.Compare(p.zones, other.zones))
}

type deviceID struct {
	resource topology.ResourceName
	id       string
}

type device struct {
	zones topology.ZoneSet
	used  bool
}

func newLedger(in Input) (*ledger, error) {
	l := &ledger{
		machine:           in.Machine,
		zoneOfCPU:         make(map[int]int, len(in.Allocatable.GetCpuIds())),
		hidden:            func(name topology.ResourceName) bool { return in.Config.ExcludesResource(in.NodeName, name) },
		picksByCache:      in.Kubelet.CPUManagerPolicyOptions.Enabled(topology.OptionPreferUncoreCache),
		cpuFree:           make(map[int]bool, len(in.Allocatable.GetCpuIds())),
		devices:           map[deviceID]device{},
		allocatableMemory: map[pool]int64{},
		usedMemory:        map[pool]int64{},
	}
	for _, zone := range in.Machine {
		l.allZones |= topology.NewZoneSet(zone.ID)
		for _, socket := range zone.Sockets {
			for _, core := range socket.Cores {
				for _, cpu := range core {
					l.zoneOfCPU[cpu] = zone.ID
				}
			}
		}
	}

	for _, cpu := range l.cpus(in.Allocatable.GetCpuIds()) {
		l.cpuFree[cpu] = true
	}
	for _, block := range in.Allocatable.GetMemory() {
		key, err := l.memoryPool(block)
		if err != nil {
			return nil, err
		}
		if !l.hidden(key.resource) {
			l.allocatableMemory[key] += int64(block.Size)
		}
	}
	// The kubelet gives a device on several zones as one entry for each.
	for _, entry := range in.Allocatable.GetDevices() {
		resource := topology.ResourceName(entry.ResourceName)
		if l.hidden(resource) {
			continue
		}
		for _, id := range entry.DeviceIds {
			key := deviceID{resource, id}
			l.devices[key] = device{zones: l.devices[key].zones | zonesOf(entry.Topology)&l.allZones}
		}
	}
	if len(l.cpuFree) == 0 && len(in.Allocatable.GetCpuIds()) > 0 && !l.hidden(topology.ResourceCPU) {
		return nil, fmt.Errorf("sysfs shows none of the kubelet's %d allocatable CPUs", len(in.Allocatable.CpuIds))
	}
	return l, nil
}

// cpus skips those that have gone offline since the kubelet started; it goes on listing them.
func (l *ledger) cpus(ids []int64) topology.CPUSet {
	if len(ids) == 0 || l.hidden(topology.ResourceCPU) {
		return nil
	}
	var set topology.CPUSet
	for _, id := range ids {
		if _, online := l.zoneOfCPU[int(id)]; online {
			set = append(set, int(id))
		}
	}
	slices.Sort(set)
	return set
}

func (l *ledger) memoryPool(block *podresourcesv1.ContainerMemory) (pool, error) {
	key := pool{topology.ResourceName(block.MemoryType), zonesOf(block.Topology)}
	if block.Size > topology.MaxAmount {
		return pool{}, fmt.Errorf("the kubelet has a block of %d bytes of %s, which cannot be", block.Size, key.resource)
	}
	if unknown := key.zones &^ l.allZones; unknown != 0 {
		return pool{}, fmt.Errorf("the kubelet has %s in NUMA nodes %s, which sysfs does not show", key.resource, unknown)
	}
	return key, nil
}

// enter returns what a pod's containers hold and, if counted, marks that as used.
func (l *ledger) enter(pod *podresourcesv1.PodResources, counted bool) ([]topology.Container, error) {
	holders := pod.Containers
	if len(pod.CpuIds) > 0 || len(pod.Memory) > 0 {
		holders = podLevelHolders(pod)
	}
	var containers []topology.Container
	for _, holder := range holders {
		container := topology.Container{Name: holder.Name, CPUs: l.cpus(holder.CpuIds), Devices: l.enterDevices(holder.Devices, counted)}
		for _, cpu := range container.CPUs {
			if counted && l.cpuFree[cpu] {
				l.cpuFree[cpu] = false
			}
		}
		if err := l.enterMemory(&container, holder.Memory, counted); err != nil {
			return nil, err
		}
		if len(container.CPUs)+len(container.Memory)+len(container.Devices) > 0 {
			containers = append(containers, container)
		}
	}
	return containers, nil
}

func (l *ledger) enterMemory(container *topology.Container, blocks []*podresourcesv1.ContainerMemory, counted bool) error {
	for _, block := range blocks {
		key, err := l.memoryPool(block)
		if err != nil {
			return err
		}
		if key.zones == 0 || l.hidden(key.resource) {
			continue
		}
		if container.Memory == nil {
			container.Memory = map[topology.ResourceName]int64{}
		}
		container.Memory[key.resource] += int64(block.Size)
		container.MemoryZones |= key.zones
		if counted {
			l.usedMemory[key] += int64(block.Size)
		}
	}
	return nil
}

// podLevelHolders moves CPUs and memory that are pinned to a whole pod to a holder without a name.
// Those of the pod include those of its containers.
func podLevelHolders(pod *podresourcesv1.PodResources) []*podresourcesv1.ContainerResources {
	holders := []*podresourcesv1.ContainerResources{{CpuIds: pod.CpuIds, Memory: pod.Memory}}
	for _, container := range pod.Containers {
		holder := &podresourcesv1.ContainerResources{Name: container.Name, Devices: container.Devices}
		if len(pod.CpuIds) == 0 {
			holder.CpuIds = container.CpuIds
		}
		if len(pod.Memory) == 0 {
			holder.Memory = container.Memory
		}
		holders = append(holders, holder)
	}
	return holders
}

func (l *ledger) enterDevices(entries []*podresourcesv1.ContainerDevices, counted bool) []topology.DeviceUse {
	if len(entries) == 0 {
		return nil
	}
	seen := map[deviceID]bool{}
	counts := map[pool]int64{}
	for _, entry := range entries {
		for _, id := range entry.DeviceIds {
			key := deviceID{topology.ResourceName(entry.ResourceName), id}
			held, healthy := l.devices[key]
			if !healthy || seen[key] {
				continue
			}
			seen[key] = true
			counts[pool{key.resource, held.zones}]++
			l.devices[key] = device{zones: held.zones, used: held.used || counted}
		}
	}
	var uses []topology.DeviceUse
	for _, key := range slices.SortedFunc(maps.Keys(counts), pool.compare) {
		uses = append(uses, topology.DeviceUse{Resource: key.resource, Zones: key.zones, Count: counts[key]})
	}
	return uses
}
