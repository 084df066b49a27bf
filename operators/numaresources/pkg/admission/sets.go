package admission

import (
	"iter"
	"math/bits"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

type zoneSet = topology.ZoneSet

func only(id int) zoneSet { return topology.NewZoneSet(id) }

func lowest(set zoneSet) int { return bits.TrailingZeros64(uint64(set)) }

// A budget bounds a search whose size is exponential in zones or pods. What is not decided within it is uncertain.
type budget struct{ left int }

func (b *budget) spend(steps int) bool {
	b.left -= steps
	return !b.spent()
}

func (b *budget) spent() bool { return b.left < 0 }

// subsets yields the subsets of one size, from the lowest bit mask up, while the budget lasts.
func (b *budget) subsets(of zoneSet, size int) iter.Seq[zoneSet] {
	return func(yield func(zoneSet) bool) {
		for choice := uint64(1)<<size - 1; bits.Len64(choice) <= of.Len() && b.spend(1) && yield(unpack(choice, of)); {
			// The next number with as many bits set.
			carried := choice + choice&-choice
			if carried == 0 {
				return
			}
			choice = carried | (choice^carried)>>(bits.TrailingZeros64(choice)+2)
		}
	}
}

// allSubsets yields the non-empty subsets, the narrowest first, while the budget lasts.
func (b *budget) allSubsets(of zoneSet) iter.Seq[zoneSet] {
	return func(yield func(zoneSet) bool) {
		for size := 1; size <= of.Len(); size++ {
			for set := range b.subsets(of, size) {
				if !yield(set) {
					return
				}
			}
		}
	}
}

// unpack returns the members of a set that choice picks: its bit n stands for the n-th member.
func unpack(choice uint64, of zoneSet) zoneSet {
	var set zoneSet
	for ; choice != 0; choice, of = choice>>1, of&(of-1) {
		if choice&1 != 0 {
			set |= of & -of
		}
	}
	return set
}

// pack is the inverse of unpack.
func pack(set, of zoneSet) uint64 {
	var choice uint64
	for bit := uint64(1); of != 0; bit, of = bit<<1, of&(of-1) {
		if set&of&-of != 0 {
			choice |= bit
		}
	}
	return choice
}
