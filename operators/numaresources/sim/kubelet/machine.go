package kubelet

import (
	"maps"
	"slices"

	cadvisor "github.com/google/cadvisor/lib/model"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/sysfs"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Sizes in bytes.
const (
	MiB int64 = 1 << 20
	GiB int64 = 1 << 30
)

// Machine is made-up hardware. CPUs are numbered as Linux does on x86: the first thread
// of every core, zone by zone, then the second thread of every core.
type Machine struct {
	// Zones have their index as ID.
	Zones []Zone
	// ThreadsPerCore is 1 if unset.
	ThreadsPerCore int
	// Distances[from][to] is by default 10 within a zone, 12 within a socket and 20 beyond.
	Distances [][]int64
	Devices   []Device
}

// Zone is one NUMA node.
type Zone struct {
	Socket int
	// Cores may be 0, for a zone of memory alone.
	Cores int
	// Memory is in bytes and includes the hugepages. It is a whole number of KiB.
	Memory int64
	// HugePages gives the number of pages by their size in bytes.
	HugePages map[int64]int64
}

// Device is one device of a device plugin.
type Device struct {
	Resource corev1.ResourceName
	ID       string
	// Zones is empty for a device that reports no topology.
	Zones     topology.ZoneSet
	Unhealthy bool
}

// pageSizes are the same for every zone, as in a real kernel, even where a zone has no such pages.
func (m Machine) pageSizes() []int64 {
	sizes := map[int64]int64{2 * MiB: 0, GiB: 0}
	for _, zone := range m.Zones {
		maps.Copy(sizes, zone.HugePages)
	}
	return slices.Sorted(maps.Keys(sizes))
}

func (m Machine) distance(from, to int) int64 {
	switch {
	case m.Distances != nil:
		return m.Distances[from][to]
	case from == to:
		return 10
	case m.Zones[from].Socket == m.Zones[to].Socket:
		return 12
	default:
		return 20
	}
}

// layout returns the machine as the exporter would read it from sysfs.
func (m Machine) layout() []sysfs.Zone {
	var allCores int
	for _, zone := range m.Zones {
		allCores += zone.Cores
	}
	zones := make([]sysfs.Zone, len(m.Zones))
	var core int
	for id, zone := range m.Zones {
		zones[id] = sysfs.Zone{
			ID:        id,
			Distances: map[int]int64{},
			Memory:    map[topology.ResourceName]int64{topology.ResourceMemory: zone.Memory},
		}
		for to := range m.Zones {
			zones[id].Distances[to] = m.distance(id, to)
		}
		for _, size := range m.pageSizes() {
			zones[id].Memory[sysfs.HugePagesResource(size)] = size * zone.HugePages[size]
		}
		socket := topology.Socket{ID: zone.Socket}
		for range zone.Cores {
			var threads topology.CPUSet
			for thread := range max(m.ThreadsPerCore, 1) {
				threads = append(threads, thread*allCores+core)
			}
			socket.Cores = append(socket.Cores, threads)
			core++
		}
		if zone.Cores > 0 {
			zones[id].Sockets = []topology.Socket{socket}
		}
	}
	return zones
}

// info returns the machine as cAdvisor would give it to the kubelet.
func (m Machine) info() *cadvisor.MachineInfo {
	info := &cadvisor.MachineInfo{}
	sockets := map[int]bool{}
	for id, zone := range m.layout() {
		node := cadvisor.Node{Id: id, Memory: uint64(m.Zones[id].Memory)}
		for to := range m.Zones {
			node.Distances = append(node.Distances, uint64(zone.Distances[to]))
		}
		for _, size := range m.pageSizes() {
			node.HugePages = append(node.HugePages, cadvisor.HugePagesInfo{PageSize: uint64(size >> 10), NumPages: uint64(m.Zones[id].HugePages[size])})
		}
		for _, socket := range zone.Sockets {
			sockets[socket.ID] = true
			for _, threads := range socket.Cores {
				node.Cores = append(node.Cores, cadvisor.Core{Id: threads[0], SocketID: socket.ID, Threads: threads})
				info.NumCores += len(threads)
				info.NumPhysicalCores++
			}
		}
		info.MemoryCapacity += node.Memory
		info.Topology = append(info.Topology, node)
	}
	info.NumSockets = len(sockets)
	return info
}
