package admission

import (
	"cmp"
	"slices"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// A hint is the topology manager's choice for a container. With no zones, each manager is free to choose.
type hint struct {
	zones zoneSet
	// preferred implies that the zones have room for the CPUs and devices.
	preferred bool
}

// A provider is one manager's view of one request: which sets of zones it offers, and which it prefers.
type provider struct {
	// needs has one entry, or all kinds of memory.
	needs []need
	// width is the fewest zones that could hold the request on an empty node.
	width int
	// widthSure is maybe if unhealthy devices could make it fewer.
	widthSure certainty
	// surelyIn and possiblyIn are the bins in which init containers left something. An offer must cover them.
	surelyIn, possiblyIn binSet
}

func (p *provider) first() need { return p.needs[0] }

// candidates returns the zones that a provider's offers can be made of.
func (a *attempt) candidates(p *provider) zoneSet {
	if p.first().offersBare != no {
		return a.zones
	}
	return p.first().zones
}

func (a *attempt) width(needs []need, extra int64) int {
	holds := func(zones zoneSet) bool {
		return !slices.ContainsFunc(needs, func(n need) bool { return n.sizeIn(zones)+extra < n.amount })
	}
	all := needs[0].zones
	if holds(all) {
		for zones := range a.budget.allSubsets(all) {
			if holds(zones) {
				return zones.Len()
			}
		}
	}
	return all.Len()
}

func (a *attempt) memoryProvider(needs []need) provider {
	return provider{needs: needs, width: a.width(needs, 0), widthSure: yes}
}

func (a *attempt) providers(needs []need) []provider {
	single, memory := splitMemory(needs)
	providers := make([]provider, 0, len(single)+1)
	for i, n := range single {
		p := provider{needs: single[i : i+1], widthSure: yes}
		p.width = a.width(p.needs, 0)
		if n.unhealthy > 0 && a.width(p.needs, n.unhealthy) < p.width {
			p.widthSure = maybe
		}
		p.surelyIn, p.possiblyIn = a.reusable[n.name].occupied()
		// Devices without topology bind a container to nothing.
		p.surelyIn &= n.binsIn(a.zones)
		p.possiblyIn &= n.binsIn(a.zones)
		providers = append(providers, p)
	}
	if memory != nil {
		providers = append(providers, a.memoryProvider(memory))
	}
	return providers
}

// offers reports whether a set of zones can hold a provider's request now.
func (a *attempt) offers(p *provider, zones zoneSet) certainty {
	n := p.first()
	if n.manager == byMemoryManager {
		serves := a.serves(zones)
		if serves == no {
			return no
		}
		return min(serves, a.memoryFits(p.needs, zones, true))
	}
	bins := n.binsIn(zones)
	considered := max(certain(zones&^n.zones == 0), n.offersBare)
	return min(considered, judge(p.possiblyIn&^bins == 0, p.surelyIn&^bins == 0), a.room(n.stock, bins).atLeast(n.amount))
}

func (a *attempt) offersAny(p *provider) certainty {
	best := no
	if a.memoryFits(p.needs, a.zones, false) == no && len(a.starting) == 0 {
		return no
	}
	for zones := range a.budget.allSubsets(a.zones) {
		if best = max(best, a.offers(p, zones)); best == yes {
			break
		}
	}
	return best
}

func (a *attempt) prefers(p *provider, zones zoneSet) certainty {
	if zones.Len() == p.width {
		return p.widthSure
	}
	return certain(p.first().manager == byCPUManager && a.cpu.fewestSockets(zones, p.width))
}

// align returns the hints that the topology manager may choose for a container, or for the pod as a whole.
func (a *attempt) align(c *container) []hint {
	if a.policy == topology.PolicyNone {
		return []hint{{}}
	}
	needs := a.needs(c)
	providers := a.providers(needs)
	hints, found := a.preferredHints(providers)
	if found == yes {
		return hints
	}
	// A memory manager that has nothing to offer stays silent, and the others decide without it.
	if _, memory := splitMemory(needs); memory != nil {
		if speaks := a.offersAny(&providers[len(providers)-1]); speaks != yes {
			others := providers[:len(providers)-1]
			without, foundWithout := a.preferredHints(others)
			without = append(without, a.otherHints(c, needs, others, foundWithout)...)
			if speaks == no {
				return without
			}
			hints = append(hints, without...)
		}
	}
	hints = append(hints, a.otherHints(c, needs, providers, found)...)
	slices.SortFunc(hints, func(x, y hint) int {
		return cmp.Or(cmp.Compare(x.zones, y.zones), cmp.Compare(certain(x.preferred), certain(y.preferred)))
	})
	return slices.Compact(hints)
}

// preferredHints returns the sets that could be the best of those which every provider offers and prefers,
// and whether there is such a set.
func (a *attempt) preferredHints(providers []provider) (hints []hint, found certainty) {
	candidates, narrowest, widest := a.zones, 1, a.zones.Len()
	for i := range providers {
		p := &providers[i]
		candidates &= a.candidates(p)
		if p.first().manager != byCPUManager || a.cpu.socketsOf == nil {
			narrowest, widest = max(narrowest, p.width), min(widest, p.width)
		}
	}
	if a.policy == topology.PolicySingleNUMANode {
		if len(providers) == 0 {
			return []hint{{preferred: true}}, yes
		}
		widest = min(widest, 1)
	} else if len(providers) == 0 {
		return []hint{{a.zones, true}}, yes
	}

	// consider returns false once a set is sure to win over all that follow it.
	consider := func(zones zoneSet) bool {
		agreed := yes
		for i := 0; i < len(providers) && agreed != no; i++ {
			agreed = min(agreed, a.prefers(&providers[i], zones), a.offers(&providers[i], zones))
		}
		if agreed != no {
			hints, found = append(hints, hint{zones, true}), agreed
		}
		return agreed != yes
	}
	for size := narrowest; size <= widest && found != yes; size++ {
		if !a.byDistance {
			a.budget.subsets(candidates, size)(consider)
		} else {
			slices.Values(slices.SortedFunc(a.budget.subsets(candidates, size), a.compareSameSize))(consider)
		}
	}
	return hints, found
}

// compareSameSize puts the better of two sets of one size first.
func (a *attempt) compareSameSize(x, y zoneSet) int {
	if !a.byDistance {
		return cmp.Compare(x, y)
	}
	return cmp.Or(cmp.Compare(a.distanceWithin(x), a.distanceWithin(y)), cmp.Compare(x, y))
}

func (m *Machine) distanceWithin(zones zoneSet) int64 {
	var sum int64
	for from := range zones.All() {
		for to := range zones.All() {
			sum += m.distances[from][to]
		}
	}
	return sum
}

// otherHints says what happens if no set is preferred by all: best-effort goes on, the stricter policies refuse.
func (a *attempt) otherHints(c *container, needs []need, providers []provider, preferredFound certainty) []hint {
	switch {
	case preferredFound == yes:
		return nil
	case a.policy == topology.PolicyBestEffort:
		return a.bestEffortHints(providers)
	}
	a.require(preferredFound, refusal{container: c, cause: unaligned, needs: needs})
	return nil
}
