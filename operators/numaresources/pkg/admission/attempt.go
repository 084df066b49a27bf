package admission

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// A search follows one pod's admission along every path that the kubelet could take.
type search struct {
	pod    *Pod
	budget *budget
	// seen, if set, is what the pod is known to have got. Paths that give something else are dropped.
	seen *topology.Pod

	admitted []*attempt
	// refusal is the first way in which the pod can be refused.
	refusal *Refusal
	// split are zones that the pod may have broken out of a memory group, even if it was then refused.
	split zoneSet
	// breach is the first way in which the pod can break into a group that is whole.
	breach *Refusal
}

// An attempt is one path of a search.
type attempt struct {
	*state
	*search
	// byDistance is set on paths on which the kubelet prefers the closest zones.
	byDistance bool
	// kept is what sidecars and app containers have got.
	kept []share
	// reusable are the CPUs and devices of init containers that no later container has got.
	reusable map[corev1.ResourceName]spread
	// starting is the like for memory. It is released when the next container starts.
	starting []share
	history  cpuHistory
	placed   []Placement
}

// What steps cost, in looks at one set of zones.
const costOfContainer = 20

// admit searches from a state, which it leaves alone.
func (s *search) admit(from *state) {
	if from.cannotModel(s.pod) {
		s.refusal = &Refusal{container: &s.pod.whole, cause: podLevel}
		return
	}
	a := &attempt{state: from.clone(), search: s}
	a.history.held, a.history.reusable = make(cpuSet, len(from.cpus)), make(cpuSet, len(from.cpus))
	byDistance := []bool{from.prefersClosest == yes}
	// With two zones there is only one set of several, and nothing to choose.
	if from.prefersClosest == maybe && from.zones.Len() > 2 {
		byDistance = append(byDistance, true)
	}
	branch(a, byDistance, func(a *attempt, byDistance bool) {
		a.byDistance = byDistance
		if a.scope == topology.ScopePod {
			branch(a, a.align(&s.pod.whole), func(a *attempt, chosen hint) { a.admitFrom(0, &chosen) })
		} else {
			a.admitFrom(0, nil)
		}
	})
}

// branch continues an attempt once for each choice.
func branch[T any](a *attempt, choices []T, proceed func(*attempt, T)) {
	for i, choice := range choices {
		if !a.budget.spend(costOfContainer) {
			return
		}
		if i < len(choices)-1 {
			proceed(a.clone(), choice)
		} else {
			proceed(a, choice)
		}
	}
}

func (a *attempt) clone() *attempt {
	c := *a
	c.state, c.reusable = a.state.clone(), maps.Clone(a.reusable)
	c.kept, c.starting, c.placed = slices.Clone(a.kept), slices.Clone(a.starting), slices.Clone(a.placed)
	c.history.held, c.history.reusable = slices.Clone(a.history.held), slices.Clone(a.history.reusable)
	return &c
}

// admitFrom admits the containers from an index on. Each is allocated before the next is looked at,
// and never moved. In the pod scope they all have one hint.
func (a *attempt) admitFrom(index int, podHint *hint) {
	if index == len(a.pod.containers) {
		a.admitted = append(a.admitted, a)
		return
	}
	c := &a.pod.containers[index]
	var hints []hint
	if podHint != nil {
		hints = []hint{*podHint}
	} else {
		hints = a.align(c)
	}
	single, memory := splitMemory(a.needs(c))
	branch(a, hints, func(a *attempt, chosen hint) {
		placed := Placement{Container: c.name}
		if !a.allocate(c, single, chosen, &placed) {
			return
		}
		if memory == nil {
			a.placed = append(a.placed, placed)
			a.admitFrom(index+1, podHint)
			return
		}
		branch(a, a.memoryZones(c, memory, chosen), func(a *attempt, zones zoneSet) {
			if a.showsMemory(c, zones) {
				a.allocateMemory(c, memory, zones)
				placed.Memory = zones
				a.placed = append(a.placed, placed)
				a.admitFrom(index+1, podHint)
			}
		})
	})
}

// allocate gives a container its devices and CPUs.
func (a *attempt) allocate(c *container, needs []need, chosen hint, placed *Placement) bool {
	for _, n := range needs {
		switch {
		case n.amount == 0:
		case n.manager == byCPUManager:
			taken, ok := a.allocateCPUs(c, n, chosen)
			if !ok {
				return false
			}
			placed.CPUs = zonesOf(n, taken)
		default:
			taken, ok := a.allocateDevices(c, n, chosen)
			if !ok || !a.showsDevices(c, n, taken) {
				return false
			}
			placed.Devices |= zonesOf(n, taken)
		}
	}
	return true
}

func zonesOf(n need, taken spread) zoneSet {
	_, possibly := taken.occupied()
	return n.zonesOf(possibly)
}

// require notes a refusal unless a condition surely holds, and reports whether the path can go on.
func (a *attempt) require(holds certainty, otherwise refusal) bool {
	if holds != yes && a.refusal == nil {
		a.refusal = &Refusal{refusal: otherwise, at: a.clone()}
	}
	return holds != no
}

func (a *attempt) keep(shares ...share) {
	for _, sh := range shares {
		a.take(sh)
	}
	a.kept = append(a.kept, shares...)
}

func (a *attempt) setReusable(r *stock, reusable spread) {
	switch {
	case reusable.total.Max == 0:
		delete(a.reusable, r.name)
	case a.reusable == nil:
		a.reusable = map[corev1.ResourceName]spread{r.name: reusable}
	default:
		a.reusable[r.name] = reusable
	}
}

// footprint returns all that the admitted pod holds.
func (a *attempt) footprint() Footprint {
	f := Footprint{shares: slices.Concat(a.kept, a.starting, a.leftover(a.reusable))}
	if !a.history.blind {
		f.cpus = slices.Clone(a.history.held)
		f.cpus.add(a.history.reusable)
	}
	return f
}

func (m *Machine) leftover(reusable map[corev1.ResourceName]spread) []share {
	var shares []share
	for i := range m.resources {
		shares = append(shares, reusable[m.resources[i].name].shares(&m.resources[i])...)
	}
	return shares
}
