package admission

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// A cpuSet has, for each core of a layout, one bit for each of its threads.
type cpuSet []uint8

const maxThreadsPerCore = 8

func (s cpuSet) add(other cpuSet) {
	for i, threads := range other {
		s[i] |= threads
	}
}

func (s cpuSet) remove(other cpuSet) {
	for i, threads := range other {
		s[i] &^= threads
	}
}

// layout is how CPUs make up cores, zones and sockets.
type layout struct {
	// cores are sorted by their lowest CPU, which is the kubelet's ID for a core.
	cores []core
	// threads gives the place of each CPU in a cpuSet.
	threads map[int]thread
	// sizes counts the CPUs of each zone and socket.
	sizes census
	// outer is the level that contains the other.
	outer   level
	zones   zoneSet
	sockets int
	// cacheSizes counts the CPUs of each uncore cache, by rank. It is nil if they are unknown.
	cacheSizes []int
}

// A level is a way to group cores.
type level int

const (
	byZone level = iota
	bySocket
)

type core struct {
	// in has the core's zone ID, and its socket's rank.
	in   [2]int
	cpus topology.CPUSet
	// cache is the rank of its uncore cache.
	cache int
}

type thread struct {
	core int
	bit  uint8
}

// A census counts CPUs by level.
type census [2][topology.MaxZones]int32

// newLayout returns nil if the report gives no layout, or one beyond what a cpuSet can hold.
func newLayout(report *topology.Node) *layout {
	type listed struct {
		zone, socket int
		cpus         topology.CPUSet
	}
	var cores []listed
	var zones zoneSet
	sockets := map[int]bool{}
	for _, zone := range report.Zones {
		for _, socket := range zone.Sockets {
			for _, cpus := range socket.Cores {
				if len(cpus) == 0 || len(cpus) > maxThreadsPerCore {
					return nil
				}
				cores = append(cores, listed{zone.ID, socket.ID, cpus})
				zones |= only(zone.ID)
				sockets[socket.ID] = true
			}
		}
	}
	if len(cores) == 0 || len(sockets) > topology.MaxZones {
		return nil
	}
	slices.SortFunc(cores, func(a, b listed) int { return cmp.Compare(a.cpus[0], b.cpus[0]) })
	socketIDs := slices.Sorted(maps.Keys(sockets))

	l := &layout{threads: map[int]thread{}, zones: zones, sockets: len(sockets)}
	if len(sockets) < zones.Len() {
		l.outer = bySocket
	}
	for i, c := range cores {
		in := [2]int{byZone: c.zone, bySocket: slices.Index(socketIDs, c.socket)}
		l.cores = append(l.cores, core{in: in, cpus: c.cpus})
		for bit, cpu := range c.cpus {
			l.threads[cpu] = thread{i, 1 << bit}
		}
	}
	l.sizes = l.count(l.set(slices.Collect(maps.Keys(l.threads))))
	l.noteCaches(report)
	return l
}

func (l *layout) noteCaches(report *topology.Node) {
	cacheOf := map[int]int{}
	for _, zone := range report.Zones {
		for _, cache := range zone.UncoreCaches {
			for _, cpu := range cache.CPUs {
				cacheOf[cpu] = cache.ID
			}
		}
	}
	ids := slices.Compact(slices.Sorted(maps.Values(cacheOf)))
	sizes := make([]int, len(ids))
	for i := range l.cores {
		c := &l.cores[i]
		id, known := cacheOf[c.cpus[0]]
		if !known {
			return
		}
		c.cache, _ = slices.BinarySearch(ids, id)
		sizes[c.cache] += len(c.cpus)
	}
	l.cacheSizes = sizes
}

func (l *layout) set(cpus []int) cpuSet {
	set := make(cpuSet, len(l.cores))
	for _, cpu := range cpus {
		if t, known := l.threads[cpu]; known {
			set[t.core] |= t.bit
		}
	}
	return set
}

func (l *layout) count(set cpuSet) census {
	var counts census
	for i, threads := range set {
		if threads != 0 {
			n := int32(bits.OnesCount8(threads))
			counts[byZone][l.cores[i].in[byZone]] += n
			counts[bySocket][l.cores[i].in[bySocket]] += n
		}
	}
	return counts
}

func (l *layout) spread(set cpuSet, r *stock) spread {
	counts := l.count(set)
	sp := spread{bins: make([]Range, len(r.bins))}
	for i := range sp.bins {
		sp.bins[i] = exactly(int64(counts[byZone][i]))
		sp.total = sp.total.plus(sp.bins[i])
	}
	return sp
}

// regular reports whether all cores have as many threads, and the inner level's groups lie each within one outer group.
func (l *layout) regular() bool {
	outerOf := map[int]int{}
	for _, c := range l.cores {
		inner, outer := c.in[1-l.outer], c.in[l.outer]
		if known, seen := outerOf[inner]; seen && known != outer || len(c.cpus) != len(l.cores[0].cpus) {
			return false
		}
		outerOf[inner] = outer
	}
	return true
}

func (l *layout) threadsPerCore() int { return len(l.threads) / len(l.cores) }
