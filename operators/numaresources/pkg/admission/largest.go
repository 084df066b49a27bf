package admission

import (
	"cmp"
	"math/bits"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Size is what a Guaranteed pod of one container asks for: whole CPUs, and bytes of memory.
type Size struct{ CPUs, Memory int64 }

const (
	mebibyte = 1 << 20
	// largestBudget covers every set of eight zones, the most that a kubelet takes by default.
	largestBudget = 256
)

// Largest returns the Admitted size within limit that has the most CPUs, and with those the most
// whole MiB of memory. What the kubelet does not pin is 0. It returns false if nothing pinned fits.
//
// A smaller pod need not fit: restricted wants CPUs and memory to span equally many zones.
// So the search is no bisection; it tries the sizes that would fill each set of zones.
func (n *Node) Largest(limit Size) (Size, bool) {
	if limit.CPUs < 1 || limit.Memory < mebibyte {
		return Size{}, false
	}
	sizes := n.expected().fillingSizes(limit)
	slices.SortFunc(sizes, func(a, b Size) int {
		return cmp.Or(cmp.Compare(b.CPUs, a.CPUs), cmp.Compare(b.Memory, a.Memory))
	})
	for _, size := range slices.Compact(sizes) {
		if n.Predict(size.pod()).Verdict == Admitted {
			return size, true
		}
	}
	return Size{}, false
}

func (s *state) fillingSizes(limit Size) []Size {
	cpus, memory := s.find(corev1.ResourceCPU), s.find(corev1.ResourceMemory)
	if cpus == nil && memory == nil {
		return nil
	}
	var sizes []Size
	fill := func(cpuZones, memoryZones zoneSet) {
		var size Size
		if memory != nil {
			if size.Memory = min(s.room(memory, memoryZones).Min, limit.Memory) / mebibyte * mebibyte; size.Memory == 0 {
				return
			}
		}
		if cpus == nil {
			sizes = append(sizes, size)
			return
		}
		for _, size.CPUs = range s.cpu.countsUpTo(min(s.room(cpus, cpuZones).Min, limit.CPUs)) {
			sizes = append(sizes, size)
		}
	}
	if s.policy != topology.PolicySingleNUMANode {
		fill(s.zones, s.zones)
	}
	for zones := range (&budget{largestBudget}).allSubsets(s.zones) {
		if s.policy == topology.PolicySingleNUMANode && zones.Len() > 1 {
			break
		}
		fill(zones, zones)
		if s.policy == topology.PolicyNone || s.policy == topology.PolicyBestEffort {
			fill(s.zones, zones)
		}
	}
	return sizes
}

// countsUpTo returns the numbers of CPUs that may be the most to be had out of those that are free.
func (c *cpuManager) countsUpTo(free int64) []int64 {
	var counts []int64
	step, unusable := int64(1), int64(0)
	if c.fullCoresOnly != no {
		step, unusable = max(c.threadsPerCore, 1), c.guessedStrays
		for _, threads := range c.strays {
			unusable += int64(bits.OnesCount8(threads))
		}
	}
	for count := free - free%step; count > max(0, free-unusable-step); count -= step {
		counts = append(counts, count)
	}
	return counts
}

func (s Size) pod() *Pod {
	asks := []ask{{corev1.ResourceCPU, s.CPUs}, {corev1.ResourceMemory, s.Memory}}
	containers := []container{{kind: appContainer, asks: asks}}
	return &Pod{containers: containers, whole: peak(containers), guaranteed: true}
}
