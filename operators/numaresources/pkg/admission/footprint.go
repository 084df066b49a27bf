package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Footprint is something that is taken on one Machine. The zero value is nothing.
type Footprint struct {
	shares []share
	// cpus are the CPUs of the shares; nil if only their number is known.
	cpus cpuSet
	// ungrouped is set if the shares of memory do not tell which zones are used together.
	ungrouped bool
}

// Empty reports whether nothing is taken.
func (f Footprint) Empty() bool { return len(f.shares) == 0 }

// Maybe returns the footprint of a pod that can have let go of it, or can do so at any time.
func (f Footprint) Maybe() Footprint {
	f.shares, f.cpus = slices.Clone(f.shares), nil
	for i := range f.shares {
		f.shares[i].Min = 0
	}
	return f
}

// Shown returns what the exporter shows a pod to hold.
func (m *Machine) Shown(pod *topology.Pod) Footprint {
	var f Footprint
	var cpus []int
	for _, c := range pod.Containers {
		cpus = append(cpus, c.CPUs...)
		for name, bytes := range c.Memory {
			if name := corev1.ResourceName(name); m.find(name) != nil && c.MemoryZones != 0 {
				f.shares = append(f.shares, share{name, c.MemoryZones, exactly(bytes)})
			}
		}
		for _, use := range c.Devices {
			if r := m.find(corev1.ResourceName(use.Resource)); r != nil && r.binOf(use.Zones) >= 0 {
				f.shares = append(f.shares, share{r.name, only(r.binOf(use.Zones)), exactly(use.Count)})
			}
		}
	}
	if r := m.find(corev1.ResourceCPU); r != nil && len(cpus) > 0 {
		if m.cpu.layout == nil {
			f.shares = append(f.shares, share{r.name, r.zones, exactly(int64(len(cpus)))})
		} else {
			f.cpus = m.cpu.layout.set(cpus)
			f.shares = append(f.shares, m.cpu.layout.spread(f.cpus, r).shares(r)...)
		}
	}
	return f
}

// Complete reports whether the exporter shows all that a pod's sidecars and app containers ask for,
// and they ask for something. The kubelet has then finished admitting it.
func (m *Machine) Complete(pod *Pod, shown *topology.Pod) bool {
	missing := map[corev1.ResourceName]int64{}
	for i := range pod.containers {
		if c := &pod.containers[i]; c.kind != initContainer {
			for _, n := range m.needs(c) {
				missing[n.name] += n.amount
			}
		}
	}
	f := m.Shown(shown)
	for _, sh := range f.shares {
		missing[sh.resource] -= sh.Max
	}
	for _, amount := range missing {
		if amount != 0 {
			return false
		}
	}
	return !f.Empty()
}

// Used returns what is taken according to a report that has only the sum for each zone, as the stock exporter's does.
// Of the pods that it counts, those that are leaving may have let go, in whichever zone they were.
func (m *Machine) Used(report *topology.Node, staying, leaving []*Pod) Footprint {
	released := map[corev1.ResourceName]int64{}
	for _, pod := range leaving {
		for _, c := range pod.containers {
			for _, a := range c.asks {
				released[a.resource] += a.amount
			}
		}
	}
	f := Footprint{ungrouped: slices.ContainsFunc(staying, m.maySpan) || slices.ContainsFunc(leaving, m.maySpan)}
	for _, zone := range report.Zones {
		for _, r := range m.resources {
			if used := zone.Resources[topology.ResourceName(r.name)].Allocatable - zone.Resources[topology.ResourceName(r.name)].Available; used > 0 {
				f.shares = append(f.shares, share{r.name, only(zone.ID), Range{max(0, used-released[r.name]), used}})
			}
		}
	}
	return f
}

// maySpan reports whether the pod's memory can be pinned to several zones.
func (m *Machine) maySpan(pod *Pod) bool {
	if m.policy == topology.PolicySingleNUMANode {
		return false
	}
	for i := range pod.containers {
		c := &pod.containers[i]
		if m.scope == topology.ScopePod {
			c = &pod.whole
		}
		for _, n := range m.needs(c) {
			for id := range n.zones.All() {
				if n.bins[id].allocatable < n.amount {
					return true
				}
			}
		}
	}
	return false
}

// stateOf returns the state in which just these footprints are taken. Zones in split may have been broken out of their memory group.
func (m *Machine) stateOf(held []Footprint, split zoneSet) *state {
	s := m.emptyState()
	var memory []share
	var ungrouped zoneSet
	for _, f := range held {
		s.hold(f)
		for _, sh := range f.shares {
			if sh.resource == corev1.ResourceMemory {
				memory = append(memory, sh)
				if f.ungrouped {
					ungrouped |= sh.bins
				}
			}
		}
	}
	// A single zone can be pinned inside a group, never the other way round; and doubts only add to what is sure.
	rank := func(sh share) int { return 2*int(certain(sh.Min == 0)) + int(certain(sh.bins.Len() == 1)) }
	slices.SortFunc(memory, func(a, b share) int { return rank(a) - rank(b) })
	s.groupBy(memory)
	for id := range ungrouped.All() {
		s.groups[id].unknown = true
	}
	s.maySplit(split)
	return s
}

func (s *state) maySplit(zones zoneSet) {
	for id := range s.groups {
		if g := &s.groups[id]; zones.Has(id) && (g.with != 0 || g.unknown) {
			g.alone = true
		}
	}
}
