package scan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

func (l *ledger) devicePools() []topology.DevicePool {
	totals := map[pool]topology.DevicePool{}
	for id, dev := range l.devices {
		key := pool{id.resource, dev.zones}
		total := totals[key]
		total.Resource, total.Zones = key.resource, key.zones
		total.Allocatable++
		if !dev.used {
			total.Available++
		}
		totals[key] = total
	}
	var pools []topology.DevicePool
	for _, key := range slices.SortedFunc(maps.Keys(totals), pool.compare) {
		pools = append(pools, totals[key])
	}
	return pools
}

func (l *ledger) zones(devices []topology.DevicePool) []topology.Zone {
	freeMemory := l.freeMemory()
	zones := make([]topology.Zone, len(l.machine))
	for i, hardware := range l.machine {
		zone := topology.Zone{
			ID:        hardware.ID,
			Distances: hardware.Distances,
			Sockets:   hardware.Sockets,
			Resources: map[topology.ResourceName]topology.Amounts{},
		}
		if l.picksByCache {
			zone.UncoreCaches = hardware.UncoreCaches
		}
		for key, size := range l.allocatableMemory {
			if key.zones == topology.NewZoneSet(zone.ID) && size > 0 {
				zone.Resources[key.resource] = topology.Amounts{
					Capacity:    max(hardware.Memory[key.resource], size),
					Allocatable: size,
					Available:   freeMemory[key],
				}
			}
		}
		for _, devices := range devices {
			if devices.Zones.Has(zone.ID) {
				sum := zone.Resources[devices.Resource]
				sum.Capacity += devices.Allocatable
				sum.Allocatable += devices.Allocatable
				sum.Available += devices.Available
				zone.Resources[devices.Resource] = sum
			}
		}
		var cpus topology.Amounts
		cpus, zone.AllocatableCPUs = l.zoneCPUs(hardware.Sockets)
		// A zone with nothing to give still lists CPUs, which is how the stock exporter shows it.
		if cpus.Allocatable > 0 || (len(zone.Resources) == 0 && !l.hidden(topology.ResourceCPU)) {
			zone.Resources[topology.ResourceCPU] = cpus
		}
		zones[i] = zone
	}
	return zones
}

func (l *ledger) zoneCPUs(sockets []topology.Socket) (topology.Amounts, topology.CPUSet) {
	var amounts topology.Amounts
	var allocatable topology.CPUSet
	for _, socket := range sockets {
		for _, core := range socket.Cores {
			for _, cpu := range core {
				amounts.Capacity++
				free, known := l.cpuFree[cpu]
				if known {
					allocatable = append(allocatable, cpu)
				}
				if free {
					amounts.Available++
				}
			}
		}
	}
	slices.Sort(allocatable)
	amounts.Allocatable = int64(len(allocatable))
	return amounts, allocatable
}

// freeMemory takes each block from its zones as the memory manager does, from the lowest ID up.
// Blocks with the least choice go first.
func (l *ledger) freeMemory() map[pool]int64 {
	free := maps.Clone(l.allocatableMemory)
	blocks := slices.SortedFunc(maps.Keys(l.usedMemory), func(a, b pool) int {
		return cmp.Or(cmp.Compare(a.zones.Len(), b.zones.Len()), a.compare(b))
	})
	for _, block := range blocks {
		rest := l.usedMemory[block]
		for id := range block.zones.All() {
			zone := pool{block.resource, topology.NewZoneSet(id)}
			taken := min(rest, free[zone])
			free[zone] -= taken
			rest -= taken
		}
	}
	return free
}
