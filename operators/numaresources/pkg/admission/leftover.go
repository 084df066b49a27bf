package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Leftover is what a pod's plain init containers got and no later container reused.
// It stays taken, but the kubelet shows it to no one.
type Leftover struct {
	// Lasting are CPUs and devices, which are taken until the pod ends.
	Lasting Footprint
	// Starting is memory, which may be taken until the pod runs.
	Starting Footprint
}

// Hides reports whether the pod can have a Leftover on this machine.
func (m *Machine) Hides(pod *Pod) bool {
	return slices.ContainsFunc(pod.containers, func(c container) bool { return c.kind == initContainer && m.concerns(&c) })
}

// Leftover bounds the leftover of an admitted pod, whatever the node held at that time.
// What the exporter shows of the pod narrows it down; that may be nil.
func (m *Machine) Leftover(pod *Pod, shown *topology.Pod) Leftover {
	s := search{pod: pod, seen: shown, budget: &budget{searchBudget}}
	if m.Hides(pod) {
		s.admit(m.anyState())
	}
	if len(s.admitted) > 0 && !s.budget.spent() {
		return m.hullOf(s.admitted)
	}
	return Leftover{
		Lasting:  m.anywhere(pod, func(c *container, n need) bool { return c.kind == initContainer && n.manager != byMemoryManager }),
		Starting: m.anywhere(pod, func(c *container, n need) bool { return c.kind == initContainer && n.manager == byMemoryManager }),
	}
}

// Leftover works out the leftover of a pod that the kubelet admitted while it was in this state,
// before or after any of the arriving pods. As a rule that is exact.
func (n *Node) Leftover(pod *Pod, shown *topology.Pod) Leftover {
	s := search{pod: pod, seen: shown, budget: &budget{searchBudget}}
	outlook := n.explore(nil, s.budget, s.admit)
	if len(s.admitted) == 0 || outlook.undecided {
		return n.now.Leftover(pod, shown)
	}
	return n.now.hullOf(s.admitted)
}

func (m *Machine) hullOf(attempts []*attempt) Leftover {
	var left Leftover
	if first := attempts[0].history.reusable; !slices.ContainsFunc(attempts, func(a *attempt) bool {
		return a.history.blind || !slices.Equal(a.history.reusable, first)
	}) {
		left.Lasting.cpus = first
	}
	reusable := map[corev1.ResourceName]spread{}
	for _, r := range m.resources {
		hull := attempts[0].reusable[r.name]
		for _, a := range attempts[1:] {
			hull = hull.combine(a.reusable[r.name], Range.hull)
		}
		reusable[r.name] = hull
	}
	left.Lasting.shares = m.leftover(reusable)

	starting := &left.Starting.shares
	for _, a := range attempts {
		for _, sh := range a.starting {
			if i := slices.IndexFunc(*starting, func(o share) bool { return o.resource == sh.resource && o.bins == sh.bins }); i >= 0 {
				(*starting)[i].Range = sh.hull((*starting)[i].Range)
			} else {
				*starting = append(*starting, sh)
			}
		}
	}
	return left
}

// shown returns what a container is known to hold, or nil.
func (s *search) shown(c *container) *topology.Container {
	if s.seen != nil {
		for i := range s.seen.Containers {
			if s.seen.Containers[i].Name == c.name {
				return &s.seen.Containers[i]
			}
		}
	}
	return nil
}

func (a *attempt) showsMemory(c *container, zones zoneSet) bool {
	shown := a.shown(c)
	return shown == nil || shown.MemoryZones == zones
}

// shownCPUs returns nil if the container's CPUs are not known.
func (a *attempt) shownCPUs(c *container) cpuSet {
	shown := a.shown(c)
	if shown == nil || a.cpu.layout == nil {
		return nil
	}
	return a.cpu.layout.set(shown.CPUs)
}

func (a *attempt) showsDevices(c *container, n need, taken spread) bool {
	shown := a.shown(c)
	return shown == nil || !slices.ContainsFunc(shown.Devices, func(use topology.DeviceUse) bool {
		return use.Resource == topology.ResourceName(n.name) && n.binOf(use.Zones) >= 0 && !taken.bin(n.binOf(use.Zones)).includes(use.Count)
	})
}
