package admission

import (
	"encoding/binary"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// The memory manager lets a zone that is in use serve just one set of zones. A memoryGroup says
// what that set may be for one zone; more than one field is set when there is doubt.
type memoryGroup struct {
	idle, alone bool
	// with is a set of several zones.
	with zoneSet
	// unknown stands for any set of several zones.
	unknown bool
}

func (g memoryGroup) appendKey(key []byte) []byte {
	return binary.AppendUvarint(append(key, byte(certain(g.idle)), byte(certain(g.alone)), byte(certain(g.unknown))), uint64(g.with))
}

// serves reports whether a zone in this group may be part of a set.
func (g memoryGroup) serves(zones zoneSet) certainty {
	if zones.Len() == 1 {
		return judge(g.with == 0 && !g.unknown, g.idle || g.alone)
	}
	return judge(!g.alone && !g.unknown && (g.with == 0 || g.with == zones), g.idle || g.unknown || g.with == zones)
}

func (s *state) serves(zones zoneSet) certainty {
	all := yes
	for id := range zones.All() {
		all = min(all, s.groups[id].serves(zones))
	}
	return all
}

// group records that memory is pinned to a set of zones, surely or possibly.
func (s *state) group(zones zoneSet, surely bool) {
	for id := range zones.All() {
		g := &s.groups[id]
		if surely {
			*g = memoryGroup{}
		}
		switch {
		case zones.Len() == 1:
			g.alone = true
		case g.with == 0 || g.with == zones:
			g.with = zones
		default:
			g.unknown = true
		}
	}
}

// groupBy records the groups of those shares that are memory, in order.
func (s *state) groupBy(shares []share) {
	for _, sh := range shares {
		if sh.resource == corev1.ResourceMemory {
			s.group(sh.bins, sh.Min > 0)
		}
	}
}

// memoryFits reports whether a set of zones has room, with or without what init containers left on that very set.
func (a *attempt) memoryFits(needs []need, zones zoneSet, reuse bool) certainty {
	fits := yes
	for _, n := range needs {
		if reuse {
			n.amount -= a.initMemory(n.name, zones)
		}
		fits = min(fits, a.room(n.stock, zones).atLeast(n.amount))
	}
	return fits
}

func (a *attempt) initMemory(name corev1.ResourceName, zones zoneSet) int64 {
	for _, sh := range a.starting {
		if sh.resource == name && sh.bins == zones {
			return sh.Max
		}
	}
	return 0
}

// lacksPageSize reports whether a container asks for hugepages of a size that no zone has.
func (m *Machine) lacksPageSize(c *container) bool {
	return slices.ContainsFunc(c.asks, func(a ask) bool { return a.amount > 0 && topology.IsMemory(a.resource) && m.find(a.resource) == nil })
}

// memoryZones returns the sets of zones that the memory manager may settle on. It keeps the
// topology manager's choice if that has room. Otherwise it takes the narrowest offer that includes it.
func (a *attempt) memoryZones(c *container, needs []need, chosen hint) []zoneSet {
	if !a.require(certain(!c.splitsByte), refusal{container: c, cause: splitByte}) ||
		!a.require(certain(!a.lacksPageSize(c)), refusal{container: c, cause: noPages}) {
		return nil
	}
	var sets []zoneSet
	fits := no
	if chosen.zones != 0 {
		fits = a.memoryFits(needs, chosen.zones, false)
	}
	// A single zone is not checked against its group here.
	if fits != no && (chosen.zones.Len() == 1 || a.require(a.serves(chosen.zones), refusal{container: c, cause: grouped, needs: needs})) {
		sets = append(sets, chosen.zones)
	}
	if fits == yes {
		return sets
	}
	memory := a.memoryProvider(needs)
	for zones := range a.budget.allSubsets(a.zones) {
		if chosen.preferred && zones.Len() > memory.width {
			break
		}
		if zones&chosen.zones != chosen.zones {
			continue
		}
		offered := a.offers(&memory, zones)
		if offered != no && !slices.Contains(sets, zones) {
			sets = append(sets, zones)
		}
		if offered == yes {
			return sets
		}
	}
	a.require(judge(false, len(sets) > 0), refusal{container: c, cause: grouped, needs: needs})
	return sets
}

// allocateMemory pins a container's memory and hugepages to a set of zones.
func (a *attempt) allocateMemory(c *container, needs []need, zones zoneSet) {
	if zones.Len() == 1 && a.serves(zones) != yes {
		a.split |= zones
		if !a.groups[lowest(zones)].alone && a.breach == nil {
			a.breach = &Refusal{container: c, cause: breaksGroup, needs: needs, at: a.clone()}
		}
	}
	a.group(zones, true)
	for _, n := range needs {
		reusable := a.initMemory(n.name, zones)
		a.take(share{n.name, zones, exactly(max(0, n.amount-reusable))})
		left := max(reusable, n.amount)
		if c.kind != initContainer {
			a.kept = append(a.kept, share{n.name, zones, exactly(n.amount)})
			left = max(0, reusable-n.amount)
		}
		a.starting = slices.DeleteFunc(a.starting, func(sh share) bool { return sh.resource == n.name && sh.bins == zones })
		if left > 0 {
			a.starting = append(a.starting, share{n.name, zones, Range{Max: left}})
		}
	}
}
