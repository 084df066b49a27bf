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
}

// A level is a way to group cores.
type level int

const (
	byZone level = iota
	bySocket
)

type core struct {
	// in has the core's zone ID, and its socket's rank.
	in      [2]int
	threads int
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
		l.cores = append(l.cores, core{in, len(c.cpus)})
		for bit, cpu := range c.cpus {
			l.threads[cpu] = thread{i, 1 << bit}
		}
	}
	l.sizes = l.count(l.set(slices.Collect(maps.Keys(l.threads))))
	return l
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
		if known, seen := outerOf[inner]; seen && known != outer || c.threads != l.cores[0].threads {
			return false
		}
		outerOf[inner] = outer
	}
	return true
}

// pick returns the CPUs that the static CPU manager takes by default from the free ones of some zones,
// and how many it still lacks then. It takes whole zones and sockets, then whole cores, then single
// threads; each time from the place that has the fewest left.
func (l *layout) pick(free cpuSet, zones zoneSet, count int) (picked cpuSet, lacking int) {
	p := picker{layout: l, left: make(cpuSet, len(free)), picked: make(cpuSet, len(free)), lacking: count}
	for i, c := range l.cores {
		if zones.Has(c.in[byZone]) && free[i] != 0 {
			p.left[i] = free[i]
			p.order = append(p.order, i)
		}
	}
	p.sort()
	p.takeWhole(l.outer)
	p.takeWhole(1 - l.outer)
	for _, i := range p.order {
		if threads := l.cores[i].threads; p.lacking >= threads && bits.OnesCount8(p.left[i]) == threads {
			p.take(i, p.left[i])
		}
	}
	p.sort()
	for _, i := range p.order {
		for p.lacking > 0 && p.left[i] != 0 {
			p.take(i, p.left[i]&-p.left[i])
		}
	}
	return p.picked, p.lacking
}

type picker struct {
	*layout
	left, picked cpuSet
	lacking      int
	// order lists the cores to take from, and counts their CPUs, as of the last sort.
	order  []int
	counts census
}

func (p *picker) take(core int, threads uint8) {
	p.picked[core] |= threads
	p.left[core] &^= threads
	p.lacking -= bits.OnesCount8(threads)
}

func (p *picker) sort() {
	if p.lacking == 0 {
		return
	}
	p.counts = p.count(p.left)
	rank := func(i int) uint64 {
		var rank uint64
		for _, by := range [2]level{p.outer, 1 - p.outer} {
			group := p.cores[i].in[by]
			rank = (rank<<14|uint64(p.counts[by][group]))<<6 | uint64(group)
		}
		return (rank<<4|uint64(bits.OnesCount8(p.left[i])))<<14 | uint64(i)
	}
	slices.SortFunc(p.order, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
}

func (p *picker) takeWhole(by level) {
	before := p.lacking
	for _, i := range p.order {
		group := p.cores[i].in[by]
		size := int(p.sizes[by][group])
		// The kubelet takes a socket to be whole if it has as many free CPUs as the average socket has in all.
		if p.left[i] == 0 || size > p.lacking || int(p.counts[by][group]) != size || by == bySocket && size != len(p.threads)/p.sockets {
			continue
		}
		for _, j := range p.order {
			if p.cores[j].in[by] == group {
				p.take(j, p.left[j])
			}
		}
	}
	if p.lacking != before {
		p.sort()
	}
}
