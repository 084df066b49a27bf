package admission

import (
	"cmp"
	"math/bits"
	"slices"
)

// A picker chooses CPUs as the static CPU manager does, from the free ones of some zones.
type picker struct {
	*layout
	left, picked cpuSet
	lacking      int
	// order lists the cores to take from, and counts their CPUs, as of the last sort.
	order  []int
	counts census
}

func (l *layout) picker(free cpuSet, zones zoneSet, count int) picker {
	p := picker{layout: l, left: make(cpuSet, len(free)), picked: make(cpuSet, len(free)), lacking: count, order: make([]int, 0, len(free))}
	for i, c := range l.cores {
		if zones.Has(c.in[byZone]) && free[i] != 0 {
			p.left[i] = free[i]
			p.order = append(p.order, i)
		}
	}
	p.sort()
	return p
}

// pack is the default. It takes whole zones and sockets, then whole cores, then single threads;
// each time from the place that has the fewest left.
func (p *picker) pack() {
	p.takeWholeGroups()
	p.takeCoresAndThreads()
}

func (p *picker) takeWholeGroups() {
	p.takeWhole(p.outer)
	p.takeWhole(1 - p.outer)
}

func (p *picker) takeCoresAndThreads() {
	for _, i := range p.order {
		if threads := len(p.cores[i].cpus); p.lacking >= threads && bits.OnesCount8(p.left[i]) == threads {
			p.take(i, p.left[i])
		}
	}
	p.sort()
	for _, i := range p.order {
		for p.lacking > 0 && p.left[i] != 0 {
			p.take(i, p.left[i]&-p.left[i])
		}
	}
}

// zonesInOrder returns the zones that have CPUs left, as of the last sort.
func (p *picker) zonesInOrder() []int {
	var zones []int
	for _, i := range p.order {
		if id := p.cores[i].in[byZone]; p.left[i] != 0 && !slices.Contains(zones, id) {
			zones = append(zones, id)
		}
	}
	return zones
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
