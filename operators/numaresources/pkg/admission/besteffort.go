package admission

import (
	"cmp"
	"slices"
)

// maxMergedZones bounds the table in overlaps. The kubelet's own merge is hopeless well before.
const maxMergedZones = 16

// bestEffortHints returns the sets that best-effort may fall back on. The kubelet takes one offer from each
// provider in every way, keeps the zones that they have in common, and picks the result whose size is
// nearest to that of the widest of the providers' narrowest offers.
func (a *attempt) bestEffortHints(providers []provider) []hint {
	if a.zones.Len() > maxMergedZones {
		a.budget.left = -1
		return nil
	}
	everywhere := []zoneSet{a.zones}
	sure, possible := everywhere, everywhere
	doubted := false
	var smallestGoal, largestGoal int
	for i := range providers {
		p := &providers[i]
		sureOffers, possibleOffers := a.listOffers(p)
		if len(possibleOffers) == 0 {
			continue
		}
		if len(sureOffers) == 0 {
			// It may have no offer, and then it restricts nothing.
			possibleOffers = append(possibleOffers, a.zones)
			largestGoal = max(largestGoal, a.candidates(p).Len())
		} else {
			smallestGoal, largestGoal = max(smallestGoal, possibleOffers[0].Len()), max(largestGoal, sureOffers[0].Len())
		}
		doubted = doubted || len(sureOffers) != len(possibleOffers)
		// Each kind of memory makes the same offers again.
		for range p.needs {
			possible = a.overlaps(possible, possibleOffers)
			if doubted {
				sure = a.overlaps(sure, sureOffers)
			} else {
				sure = possible
			}
		}
	}

	var hints []hint
	if len(sure) == 0 {
		hints = append(hints, hint{zones: a.zones})
	}
	for _, zones := range a.winners(sure, possible, smallestGoal, largestGoal) {
		hints = append(hints, hint{zones: zones})
	}
	return hints
}

// listOffers returns a provider's offers, the narrowest first.
func (a *attempt) listOffers(p *provider) (sure, possible []zoneSet) {
	for zones := range a.budget.allSubsets(a.candidates(p)) {
		offered := a.offers(p, zones)
		if offered != no {
			possible = append(possible, zones)
		}
		if offered == yes {
			sure = append(sure, zones)
		}
	}
	return sure, possible
}

// overlaps returns every non-empty intersection of a set from one list with a set from the other.
func (a *attempt) overlaps(xs, ys []zoneSet) []zoneSet {
	// One step of the budget is worth this many of the inner loop.
	const perStep = 32
	if !a.budget.spend(len(xs) * len(ys) / perStep) {
		return nil
	}
	packed := make([]uint64, len(ys))
	for i, y := range ys {
		packed[i] = pack(y, a.zones)
	}
	seen := make([]bool, 1<<a.zones.Len())
	for _, x := range xs {
		choice := pack(x, a.zones)
		for _, y := range packed {
			seen[choice&y] = true
		}
	}
	var sets []zoneSet
	for choice := 1; choice < len(seen); choice++ {
		if seen[choice] {
			sets = append(sets, unpack(uint64(choice), a.zones))
		}
	}
	return sets
}

// winners returns the possible sets that no sure one beats, for any goal in a range of sizes.
func (a *attempt) winners(sure, possible []zoneSet, smallestGoal, largestGoal int) []zoneSet {
	if len(sure) == 0 {
		return possible
	}
	var winners []zoneSet
	for goal := smallestGoal; goal <= largestGoal; goal++ {
		// Any size up to the goal beats any size above it.
		miss := func(zones zoneSet) int {
			if zones.Len() > goal {
				return zones.Len()
			}
			return goal - zones.Len()
		}
		compare := func(x, y zoneSet) int {
			if bySize := cmp.Compare(miss(x), miss(y)); bySize != 0 {
				return bySize
			}
			return a.compareSameSize(x, y)
		}
		best := slices.MinFunc(sure, compare)
		for _, zones := range possible {
			if compare(zones, best) <= 0 {
				winners = append(winners, zones)
			}
		}
	}
	slices.Sort(winners)
	return slices.Compact(winners)
}
