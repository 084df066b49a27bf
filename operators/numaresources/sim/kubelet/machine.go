package kubelet

import (
	"cmp"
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
	// CoresPerCache is how many cores of a zone share a level 3 cache; all of them if unset.
	CoresPerCache int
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
			zones[id].UncoreCaches = m.caches(socket)
			if len(zones[id].UncoreCaches) == 1 {
				zones[id].UncoreCaches[0].ID = socket.ID
			}
		}
	}
	return zones
}

// caches returns the level 3 caches of a zone's cores, each with its first CPU as ID.
func (m Machine) caches(zone topology.Socket) []topology.UncoreCache {
	var caches []topology.UncoreCache
	for cores := range slices.Chunk(zone.Cores, cmp.Or(m.CoresPerCache, len(zone.Cores))) {
		cpus := slices.Concat(cores...)
		slices.Sort(cpus)
		caches = append(caches, topology.UncoreCache{ID: cpus[0], CPUs: cpus})
	}
	return caches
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
			caches := m.caches(socket)
			for i, threads := range socket.Cores {
				core := cadvisor.Core{Id: threads[0], SocketID: socket.ID, Threads: threads}
				// A cache of the whole zone is not listed with its cores.
				if len(caches) > 1 {
					core.UncoreCaches = []cadvisor.Cache{{Id: caches[i/m.CoresPerCache].ID, Level: 3}}
				}
				node.Cores = append(node.Cores, core)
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
