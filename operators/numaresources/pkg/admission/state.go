package admission

import (
	"cmp"
	"encoding/binary"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A share is an amount of one resource that is taken from somewhere within some of its bins.
type share struct {
	resource corev1.ResourceName
	bins     binSet
	Range
}

// state is what may be true of a kubelet's managers at one time.
type state struct {
	*Machine
	// free has what is left in each bin of each resource, before the claims.
	free []int64
	// claims are the shares whose size or place is in doubt, sorted, and one for each set of bins.
	claims []share
	// groups is indexed by zone.
	groups []memoryGroup
	// cpus are the free CPUs. In blurred zones only their number is known.
	cpus    cpuSet
	blurred zoneSet
}

func (m *Machine) emptyState() *state {
	s := &state{Machine: m, free: make([]int64, 0, m.bins), cpus: slices.Clone(m.cpu.allocatable)}
	for _, r := range m.resources {
		for _, b := range r.bins {
			s.free = append(s.free, b.allocatable)
		}
	}
	// An exporter may be told to hide memory, and still show hugepages.
	if i := slices.IndexFunc(m.resources, func(r stock) bool { return r.manager == byMemoryManager }); i >= 0 {
		s.groups = slices.Repeat([]memoryGroup{{idle: true}}, len(m.resources[i].bins))
	}
	return s
}

// anyState includes every state that the machine can be in.
func (m *Machine) anyState() *state {
	s := m.emptyState()
	for _, r := range m.resources {
		for i, b := range r.bins {
			s.take(share{r.name, only(i), Range{Max: b.allocatable}})
		}
	}
	for i := range s.groups {
		s.groups[i] = memoryGroup{idle: true, alone: true, unknown: true}
	}
	s.blurred = m.zones
	return s
}

func (s *state) clone() *state {
	c := *s
	c.free, c.claims, c.groups, c.cpus = slices.Clone(s.free), slices.Clone(s.claims), slices.Clone(s.groups), slices.Clone(s.cpus)
	return &c
}

func (s *state) unclaimed(r *stock, bins binSet) int64 {
	var sum int64
	for i := range bins.All() {
		sum += s.free[r.offset+i]
	}
	return sum
}

// room returns how much of a resource is free in some bins.
func (s *state) room(r *stock, bins binSet) Range {
	room := exactly(s.unclaimed(r, bins))
	for _, c := range s.claims {
		if c.bins&bins != 0 && c.resource == r.name {
			room = room.minus(Range{
				Min: max(0, c.Min-s.unclaimed(r, c.bins&^bins)),
				Max: min(c.Max, s.unclaimed(r, c.bins&bins)),
			})
		}
	}
	return room
}

// take subtracts a share from what is free.
func (s *state) take(sh share) {
	if sh.bins.Len() == 1 {
		free := &s.free[s.find(sh.resource).offset+lowest(sh.bins)]
		*free = max(0, *free-sh.Min)
		sh.Range = Range{Max: sh.Max - sh.Min}
	}
	if sh.Max == 0 {
		return
	}
	i, found := slices.BinarySearchFunc(s.claims, sh, func(a, b share) int {
		return cmp.Or(cmp.Compare(a.resource, b.resource), cmp.Compare(a.bins, b.bins))
	})
	if found {
		s.claims[i].Range = s.claims[i].plus(sh.Range)
	} else {
		s.claims = slices.Insert(s.claims, i, sh)
	}
}

// hold marks what a pod holds as taken, apart from the grouping of zones by memory.
func (s *state) hold(f Footprint) {
	for _, sh := range f.shares {
		s.take(sh)
		if sh.resource == corev1.ResourceCPU && f.cpus == nil {
			s.blurred |= sh.bins
		}
	}
	s.cpus.remove(f.cpus)
}

// appendKey appends bytes that are equal for equal states of one machine.
func (s *state) appendKey(key []byte) []byte {
	for _, free := range s.free {
		key = binary.AppendVarint(key, free)
	}
	for _, g := range s.groups {
		key = g.appendKey(key)
	}
	key = binary.AppendUvarint(key, uint64(s.blurred))
	key = append(key, s.cpus...)
	for _, c := range s.claims {
		key = binary.AppendUvarint(append(key, c.resource...), uint64(c.bins))
		key = binary.AppendVarint(binary.AppendVarint(key, c.Min), c.Max)
	}
	return key
}

// A spread is how an amount of one resource may lie over its bins. The zero value is nothing.
type spread struct {
	bins  []Range
	total Range
}

func (sp spread) bin(i int) Range {
	if len(sp.bins) == 0 {
		return Range{}
	}
	return sp.bins[i]
}

// combine applies an operation to each bin and to the total.
func (sp spread) combine(other spread, op func(a, b Range) Range) spread {
	out := spread{bins: make([]Range, max(len(sp.bins), len(other.bins))), total: op(sp.total, other.total)}
	for i := range out.bins {
		out.bins[i] = op(sp.bin(i), other.bin(i))
	}
	return out.tighten()
}

// tighten narrows the bins and the total by each other.
func (sp spread) tighten() spread {
	var sum Range
	for _, b := range sp.bins {
		sum = sum.plus(b)
	}
	sp.total = Range{max(sp.total.Min, sum.Min), min(sp.total.Max, sum.Max)}
	for i, b := range sp.bins {
		sp.bins[i] = Range{max(b.Min, sp.total.Min-(sum.Max-b.Max)), min(b.Max, sp.total.Max-(sum.Min-b.Min))}
	}
	return sp
}

// includes reports whether an exact spread is within these bounds.
func (sp spread) includes(exact spread) bool {
	return slices.EqualFunc(sp.bins, exact.bins, func(bounds, amount Range) bool { return bounds.includes(amount.Min) })
}

// occupied returns the bins that surely, and that possibly, have some of it.
func (sp spread) occupied() (surely, possibly binSet) {
	for i, b := range sp.bins {
		if b.Min > 0 {
			surely |= only(i)
		}
		if b.Max > 0 {
			possibly |= only(i)
		}
	}
	return surely, possibly
}

// shares returns what each bin surely gives, and one share for the rest.
func (sp spread) shares(r *stock) []share {
	var shares []share
	rest := share{resource: r.name, Range: sp.total}
	for i, b := range sp.bins {
		if b.Min > 0 {
			shares = append(shares, share{r.name, only(i), exactly(b.Min)})
			rest.Range = rest.minus(exactly(b.Min))
		}
		if b.Max > b.Min {
			rest.bins |= only(i)
		}
	}
	if rest.bins != 0 && rest.Max > 0 {
		shares = append(shares, rest)
	}
	return shares
}

// draw bounds where an amount comes from, if it is taken from some bins first and from any other after them.
// If fits is set, the first are known to have enough, whatever doubts the state has.
func (s *state) draw(r *stock, amount int64, first binSet, fits bool) spread {
	fromFirst := exactly(amount)
	if !fits {
		inFirst := s.room(r, first)
		fromFirst = Range{min(amount, inFirst.Min), min(amount, inFirst.Max)}
	}
	fromRest := exactly(amount).minus(fromFirst)
	sp := spread{bins: make([]Range, len(r.bins)), total: exactly(amount)}
	for i := range sp.bins {
		peers, wanted := first, fromFirst
		if !first.Has(i) {
			peers, wanted = r.allBins()&^first, fromRest
		}
		if wanted.Max > 0 {
			most := min(wanted.Max, s.room(r, only(i)).Max)
			sp.bins[i] = Range{min(most, wanted.minus(s.room(r, peers&^only(i))).Min), most}
		}
	}
	return sp.tighten()
}
