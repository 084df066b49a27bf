package admission

import (
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// searchBudget allows some milliseconds for one question.
const searchBudget = 50_000

// Node is a Machine at one time. It is safe for concurrent use.
type Node struct {
	now      *state
	arriving []Arrival
	// expected is the state after the arriving pods, if they come in the order given.
	expected func() *state
	outlook  func() outlook
}

// Load is what is on a machine, and on its way there.
type Load struct {
	Held []Footprint
	// Arriving are the pods that the kubelet may be admitting, in the most likely order.
	Arriving []Arrival
	// Split are zones that may have been broken out of a memory group; see Node.Split.
	Split topology.ZoneSet
}

// Arrival is a pod that is bound to a node, or about to be, and that the node's report does not show.
type Arrival struct {
	Pod *Pod
	// Doubtful is set if the pod may never come, or may leave again at any time.
	Doubtful bool
}

// Node returns the machine under a load.
func (m *Machine) Node(load Load) *Node {
	n := &Node{now: m.stateOf(load.Held, load.Split)}
	for _, arrival := range load.Arriving {
		if m.Concerns(arrival.Pod) {
			n.arriving = append(n.arriving, arrival)
		}
	}
	n.expected = sync.OnceValue(n.inOrder)
	n.outlook = sync.OnceValue(func() outlook { return n.explore(nil, &budget{searchBudget}, nil) })
	return n
}

// Verdict is what the kubelet will do with a pod.
type Verdict string

const (
	// Admitted holds whatever the unknown parts of the node's state are, and in whichever order pods arrive.
	// The pod also costs no arriving pod its place.
	Admitted Verdict = "Admitted"
	// Refused holds if the arriving pods come first.
	Refused Verdict = "Refused"
	// Uncertain means that the answer depends on something that cannot be known, or not yet.
	Uncertain Verdict = "Uncertain"
	// Harmful means that the kubelet admits the pod, but can pin it to one zone of a memory group.
	// It then credits what the group's pods release to the wrong zone, and loses memory for good.
	Harmful Verdict = "Harmful"
)

// Prediction is the model's answer for one pod on one node.
type Prediction struct {
	Verdict Verdict
	// Placements has an entry for each container of an Admitted pod that concerns the node, init containers first.
	Placements []Placement
	// Exact is set if the kubelet can choose no other zones for CPUs and memory.
	Exact bool
	// Refusal is set unless the pod is Admitted.
	Refusal *Refusal
}

// Placement gives the zones that a container's resources can come from.
type Placement struct {
	Container             string
	CPUs, Memory, Devices topology.ZoneSet
}

// Zones returns the zones of all the container's resources.
func (p Placement) Zones() topology.ZoneSet { return p.CPUs | p.Memory | p.Devices }

// Predict says what happens if the pod is bound to the node now.
func (n *Node) Predict(pod *Pod) Prediction {
	if !n.now.Concerns(pod) {
		return Prediction{Verdict: Admitted, Exact: true}
	}
	s := search{pod: pod, budget: &budget{searchBudget}}
	s.admit(n.expected())
	switch {
	case s.budget.spent():
		return uncertain(pod, tooComplex)
	case s.refusal != nil && (len(s.admitted) > 0 || s.refusal.cause == podLevel):
		s.refusal.uncertain = true
		return Prediction{Verdict: Uncertain, Refusal: s.refusal}
	case s.refusal != nil:
		return Prediction{Verdict: Refused, Refusal: s.refusal}
	case s.breach != nil:
		return Prediction{Verdict: Harmful, Refusal: s.breach}
	case len(n.arriving) > 0 && !n.safeInAnyOrder(pod):
		return uncertain(pod, racing)
	}
	p := Prediction{Verdict: Admitted, Placements: s.admitted[0].placed, Exact: len(n.arriving) == 0}
	for _, a := range s.admitted {
		for i, placed := range a.placed {
			all := &p.Placements[i]
			p.Exact = p.Exact && placed.CPUs == all.CPUs && placed.Memory == all.Memory && (placed.CPUs.Len() <= 1 || !a.history.blind)
			all.CPUs, all.Memory, all.Devices = all.CPUs|placed.CPUs, all.Memory|placed.Memory, all.Devices|placed.Devices
		}
	}
	return p
}

func uncertain(pod *Pod, why cause) Prediction {
	return Prediction{Verdict: Uncertain, Refusal: &Refusal{container: &pod.whole, cause: why}}
}

// Room is how much of one resource a zone has.
type Room struct {
	Zone        int
	Resource    corev1.ResourceName
	Allocatable int64
	// Free is what is left after the arriving pods. A device on several zones counts in each.
	Free Range
}

// Rooms lists the resources that the kubelet aligns, by zone and name.
func (n *Node) Rooms() []Room {
	s := n.expected()
	var rooms []Room
	for id := range s.zones.All() {
		for i := range s.resources {
			r := &s.resources[i]
			bins := r.binsIn(only(id))
			room := Room{Zone: id, Resource: r.name, Free: s.room(r, bins)}
			for b := range bins.All() {
				room.Allocatable += r.bins[b].allocatable
			}
			rooms = append(rooms, room)
		}
	}
	return rooms
}

// Split returns the zones that the arriving pods may break out of a memory group.
//
// Best-effort can pin a container's memory to one zone of a group, as can a pod that restricted goes on to refuse.
// That zone then serves only itself for as long as any of the group's pods runs, which nothing shows.
func (n *Node) Split() topology.ZoneSet {
	if len(n.arriving) == 0 || !n.now.CanSplit() {
		return 0
	}
	if n.outlook().undecided {
		return n.now.zones
	}
	return n.outlook().split
}

// CanSplit reports whether the machine's memory groups can be broken up at all.
func (m *Machine) CanSplit() bool {
	return m.pinsMemory && (m.policy == topology.PolicyBestEffort || m.policy == topology.PolicyRestricted && m.scope == topology.ScopePod)
}

func (n *Node) inOrder() *state {
	current, steps := n.now, &budget{searchBudget}
	for _, arrival := range n.arriving {
		s := search{pod: arrival.Pod, budget: steps}
		s.admit(current)
		if len(s.admitted) > 0 {
			current = current.after(s.admitted[0], arrival.Doubtful)
		}
	}
	return current
}

// after returns the state once an attempt from this state has been admitted.
func (s *state) after(a *attempt, doubtful bool) *state {
	f := a.footprint()
	if doubtful {
		f = f.Maybe()
	}
	next := s.clone()
	next.hold(f)
	next.groupBy(f.shares)
	next.maySplit(a.split)
	return next
}
