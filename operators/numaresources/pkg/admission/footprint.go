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

// Anywhere returns the footprint of a pod of which nothing is known but what it asks for.
func (m *Machine) Anywhere(pod *Pod) Footprint {
	return m.anywhere(pod, func(*container, need) bool { return true })
}

func (m *Machine) anywhere(pod *Pod, include func(*container, need) bool) Footprint {
	f := Footprint{ungrouped: true}
	for i := range pod.containers {
		for _, n := range m.needs(&pod.containers[i]) {
			if include(&pod.containers[i], n) {
				f.shares = append(f.shares, share{n.name, n.binsIn(n.zones), Range{Max: n.amount}})
			}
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
// Spanned says that some zones may be in a memory group.
func (m *Machine) Used(report *topology.Node, leaving []*Pod, spanned bool) Footprint {
	released := map[corev1.ResourceName]int64{}
	for _, pod := range leaving {
		for _, c := range pod.containers {
			for _, a := range c.asks {
				released[a.resource] += a.amount
			}
		}
	}
	f := Footprint{ungrouped: spanned}
	for _, zone := range report.Zones {
		for _, r := range m.resources {
			amounts := zone.Resources[topology.ResourceName(r.name)]
			if used := amounts.Allocatable - amounts.Available; used > 0 {
				sh := share{r.name, only(zone.ID), Range{max(0, used-released[r.name]), used}}
				if f.ungrouped && r.manager == byMemoryManager {
					// Memory on several zones is subtracted from each in full.
					sh.Min = 0
				}
				f.shares = append(f.shares, sh)
			}
		}
	}
	return f
}

// MaySpan reports whether the pod can begin a memory group.
func (m *Machine) MaySpan(pod *Pod) bool {
	if m.policy == topology.PolicySingleNUMANode {
		return false
	}
	return slices.ContainsFunc(m.aligned(pod), func(c container) bool {
		needs := m.needs(&c)
		_, memory := splitMemory(needs)
		if m.policy != topology.PolicyBestEffort {
			needs = memory
		}
		var holding zoneSet
		for id := range m.zones.All() {
			// Best-effort follows devices across zones, wherever others have left some.
			if !slices.ContainsFunc(needs, func(n need) bool {
				return n.bins[id].allocatable < n.amount || n.manager == byDeviceManager && n.amount > 1
			}) {
				holding |= only(id)
			}
		}
		return memory != nil && (holding == 0 || holding != m.zones && m.policy != topology.PolicyRestricted)
	})
}

// stateOf returns the state in which just these footprints are taken. Zones in split may have been broken out of their memory group.
func (m *Machine) stateOf(held []Footprint, split zoneSet) *state {
	s := m.emptyState()
	var memory []share
	var ungrouped zoneSet
	for _, f := range held {
		s.hold(f)
		for _, sh := range f.shares {
			switch {
			case sh.resource != corev1.ResourceMemory:
			case f.ungrouped:
				ungrouped |= sh.bins
			default:
				memory = append(memory, sh)
			}
		}
	}
	// A single zone can be pinned inside a group, never the other way round; and doubts only add to what is sure.
	rank := func(sh share) int { return 2*int(certain(sh.Min == 0)) + int(certain(sh.bins.Len() == 1)) }
	slices.SortFunc(memory, func(a, b share) int { return rank(a) - rank(b) })
	s.groupBy(memory)
	for id := range ungrouped.All() {
		s.groups[id].alone, s.groups[id].unknown = true, m.policy != topology.PolicySingleNUMANode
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

// Shows reports whether the kubelet lists anything that it gives the pod. It does not for plain init containers.
func (m *Machine) Shows(pod *Pod) bool {
	return slices.ContainsFunc(pod.containers, func(c container) bool { return c.kind != initContainer && m.concerns(&c) })
}
