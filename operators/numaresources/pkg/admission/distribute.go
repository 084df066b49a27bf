package admission

import (
	"cmp"
	"math/bits"
	"slices"
)

// maxDistributedCPUs is the size of machine up to which the kubelet's rounding hides no difference between two deals.
const maxDistributedCPUs = 1024

// A dealer follows distribute-cpus-across-numa. The kubelet uses the fewest zones that can each give an
// equal part, and of those the ones that leave the free CPUs most evenly spread.
type dealer struct {
	cpu    *cpuManager
	budget *budget
	// zones are in the kubelet's order, and free has their CPUs. Sets of zones are by place in these lists.
	zones, free []int
	// unit is how many CPUs stay together.
	count, unit int
}

// A deal gives each zone of a set an equal part. The rest goes round the zones in extra, a unit at a time.
type deal struct {
	among, extra zoneSet
	part         int
	// imbalance is the sum of the squares of what the zones have left.
	imbalance int
	// oneSocket is set only under align-by-socket.
	oneSocket bool
}

// distribute reports whether the kubelet's choice is known.
func (p *picker) distribute(cpu *cpuManager, steps *budget) bool {
	d := dealer{cpu: cpu, budget: steps, zones: p.zonesInOrder(), count: p.lacking, unit: 1}
	if cpu.fullCoresOnly == yes {
		d.unit = p.threadsPerCore()
	}
	for _, id := range d.zones {
		d.free = append(d.free, int(p.counts[byZone][id]))
	}
	best := d.best()
	if steps.spent() || overwritten(best.among, d.all()) || overwritten(best.extra, d.roomy(best)) {
		return false
	}
	if best.among == 0 {
		p.pack()
		return true
	}
	give := func(place, count int) {
		one := p.picker(p.left, only(d.zones[place]), count)
		one.pack()
		for i, threads := range one.picked {
			p.take(i, threads)
		}
	}
	for place := range best.among.All() {
		give(place, best.part)
	}
	d.leftAfter(best, give)
	return true
}

func (d *dealer) all() zoneSet { return 1<<len(d.zones) - 1 }

// best returns the zero deal if there is none; the kubelet then packs.
func (d *dealer) best() (best deal) {
	if d.count%d.unit != 0 {
		return best
	}
	l, units := d.cpu.layout, d.count/d.unit
	unitsPerZone := divideUp(divideUp(len(l.threads), d.unit), l.zones.Len())
	for width := divideUp(units, unitsPerZone); width <= min(units, len(d.zones)) && best.among == 0; width++ {
		for among := range d.budget.subsets(d.all(), width) {
			if next, ok := d.among(among); ok && (best.among == 0 || next.compare(best) < 0) {
				best = next
			}
		}
	}
	return best
}

// among returns the best deal among just these zones.
func (d *dealer) among(zones zoneSet) (best deal, ok bool) {
	base := deal{among: zones, part: d.count / zones.Len() / d.unit * d.unit}
	var usable int
	var ids zoneSet
	least := base.part
	for place := range zones.All() {
		whole := d.free[place] / d.unit * d.unit
		usable, least, ids = usable+whole, min(least, whole), ids|only(d.zones[place])
	}
	if d.cpu.socketsOf != nil {
		base.part, base.oneSocket = least, d.cpu.sockets(ids).Len() == 1
	}
	if usable < d.count || least < base.part {
		return best, false
	}
	consider := func(extra zoneSet) {
		next := base
		next.extra = extra
		left := d.leftAfter(next, func(int, int) {})
		for _, cpus := range left {
			next.imbalance += cpus * cpus
		}
		if left != nil && (!ok || next.compare(best) < 0) {
			best, ok = next, true
		}
	}
	if base.part*zones.Len() == d.count {
		consider(0)
		return best, ok
	}
	for extra := range d.budget.allSubsets(d.roomy(base)) {
		consider(extra)
	}
	return best, ok
}

// roomy returns the zones that can give more than their part.
func (d *dealer) roomy(of deal) zoneSet {
	var roomy zoneSet
	for place := range of.among.All() {
		if d.free[place] >= of.part+d.unit {
			roomy |= only(place)
		}
	}
	return roomy
}

// leftAfter returns what each zone has left after a deal, or nil if the deal falls short. It calls give for each unit of the rest.
func (d *dealer) leftAfter(of deal, give func(place, count int)) []int {
	left, rest := slices.Clone(d.free), d.count
	for place := range of.among.All() {
		left[place] -= of.part
		rest -= of.part
	}
	for before := 0; rest > 0 && rest != before; {
		before = rest
		for place := range of.extra.All() {
			if rest > 0 && left[place] >= d.unit {
				give(place, d.unit)
				left[place] -= d.unit
				rest -= d.unit
			}
		}
	}
	if rest > 0 {
		return nil
	}
	return left
}

// compare puts the kubelet's favourite first. Between equals that is the one that it comes upon first.
func (x deal) compare(y deal) int {
	return cmp.Or(
		cmp.Compare(certain(y.oneSocket), certain(x.oneSocket)), cmp.Compare(x.imbalance, y.imbalance),
		compareAsLists(x.among, y.among), cmp.Compare(y.extra.Len(), x.extra.Len()), compareAsLists(x.extra, y.extra))
}

// compareAsLists orders two sets of one size as the sorted lists of their members.
func compareAsLists(x, y zoneSet) int {
	return cmp.Compare(bits.Reverse64(uint64(y)), bits.Reverse64(uint64(x)))
}

// overwritten reports whether the kubelet may lose its choice of a subset before it acts on it.
// From the fourth member on, it keeps the list in memory that the subsets after it reuse.
func overwritten(chosen, of zoneSet) bool {
	const safeMembers = 3
	for range safeMembers {
		chosen &= chosen - 1
	}
	return chosen != 0 && chosen>>lowest(chosen) != of>>lowest(chosen)
}

func divideUp(a, b int) int { return (a + b - 1) / b }
