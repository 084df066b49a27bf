package admission

import (
	"cmp"
	"math/bits"
	"slices"
)

// packByCache follows prefer-align-cpus-by-uncorecache. Before it turns to single cores, it takes whole
// caches, and looks for one cache that has all the rest. It reports whether the kubelet's choice is known.
func (p *picker) packByCache() bool {
	p.takeWholeGroups()
	for _, cache := range p.cachesInOrder() {
		if p.lacking >= len(p.threads)/len(p.cacheSizes) && !p.takeWholeCaches() {
			return false
		}
		if p.lacking == 0 || p.takeRestFrom(cache) {
			return true
		}
	}
	p.takeCoresAndThreads()
	return true
}

// cachesInOrder goes through the zones, and through the caches of each from the fullest. So a cache comes once for each of its zones.
func (p *picker) cachesInOrder() []int {
	left := p.leftByCache()
	var caches []int
	for _, zone := range p.zonesInOrder() {
		start := len(caches)
		for _, i := range p.order {
			if c := &p.cores[i]; c.in[byZone] == zone && p.left[i] != 0 && !slices.Contains(caches[start:], c.cache) {
				caches = append(caches, c.cache)
			}
		}
		slices.SortFunc(caches[start:], func(a, b int) int { return cmp.Or(cmp.Compare(left[a], left[b]), cmp.Compare(a, b)) })
	}
	return caches
}

func (p *picker) leftByCache() []int {
	left := make([]int, len(p.cacheSizes))
	for _, i := range p.order {
		left[p.cores[i].cache] += bits.OnesCount8(p.left[i])
	}
	return left
}

// takeWholeCaches returns false if the kubelet would take one cache twice, and so lose count.
func (p *picker) takeWholeCaches() bool {
	left := p.leftByCache()
	for _, cache := range p.cachesInOrder() {
		size, before := p.cacheSizes[cache], p.lacking
		if left[cache] != size || size > p.lacking {
			continue
		}
		for _, i := range p.order {
			if p.cores[i].cache == cache {
				p.take(i, p.left[i])
			}
		}
		if p.lacking == before {
			return false
		}
	}
	p.sort()
	return true
}

// takeRestFrom tries only the cache's lowest cores, as many as the request would fill, be they whole or not.
// For an odd request it may leave out their highest CPU.
func (p *picker) takeRestFrom(cache int) bool {
	threads := p.threadsPerCore()
	var cores []int
	var found int
	highest := -1
	for i := 0; i < len(p.cores) && len(cores)*threads < p.lacking; i++ {
		if c := &p.cores[i]; c.cache == cache && p.left[i] != 0 {
			cores = append(cores, i)
			found += bits.OnesCount8(p.left[i])
			highest = max(highest, c.cpus[bits.Len8(p.left[i])-1])
		}
	}
	if found == p.lacking+1 && p.lacking%2 != 0 {
		spare := p.threads[highest]
		p.left[spare.core] &^= spare.bit
	} else if found != p.lacking {
		return false
	}
	for _, i := range cores {
		p.take(i, p.left[i])
	}
	return true
}
