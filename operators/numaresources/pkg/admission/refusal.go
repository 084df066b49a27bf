package admission

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

type cause int8

const (
	unaligned cause = iota
	exhausted
	grouped
	breaksGroup
	partCore
	splitByte
	noPages
	podLevel
	racing
	tooComplex
)

type refusal struct {
	container *container
	cause     cause
	needs     []need
}

// Refusal says why a pod is not Admitted.
type Refusal struct {
	refusal
	// at is the node as the refused container found it.
	at        *attempt
	uncertain bool
}

// Container names the container at fault. It is empty if that is the pod as a whole.
func (r *Refusal) Container() string { return r.container.name }

// String names the container, the resources that are short, and what each zone has free.
func (r *Refusal) String() string {
	text := fmt.Sprintf("cannot align %s: %s", r.container, r.reason())
	if r.uncertain && r.cause != podLevel {
		text += " (it may fit, but the node does not show enough to be sure)"
	}
	return text
}

func (r *Refusal) reason() string {
	switch r.cause {
	case partCore:
		return r.partCore()
	case breaksGroup:
		return "the kubelet would pin it to one zone of a memory group, and lose track of free memory: " + r.describe(r.needs[len(r.needs)-1])
	case splitByte:
		return "the memory manager takes only whole numbers of bytes"
	case noPages:
		return "no zone has hugepages of its size"
	case podLevel:
		return "the kubelet pins pod-level resources, which is not predicted"
	case racing:
		return "it fits only if the kubelet admits the pods on their way to the node in the right order"
	case tooComplex:
		return "the node has too many combinations of zones to check"
	default:
		return r.shortage()
	}
}

func (r *Refusal) shortage() string {
	short := r.short()
	parts := make([]string, len(short))
	for i, n := range short {
		parts[i] = r.describe(n)
	}
	return strings.Join(parts, " together with ")
}

func (r *Refusal) partCore() string {
	n, threads := r.needs[0], r.at.cpu.threadsPerCore
	rule := "the kubelet hands out only whole cores (full-pcpus-only)"
	if r.at.cpu.fullCoresOnly == maybe {
		rule = "the kubelet may hand out only whole cores (full-pcpus-only)"
	}
	if n.amount%threads != 0 {
		return fmt.Sprintf("%s, and %d cpu is not a multiple of %d", rule, n.amount, threads)
	}
	return fmt.Sprintf("%s, and too few are left for %s", rule, r.describe(n))
}

// short returns the needs that no allowed set of zones can meet even alone; or all, if it is their combination that fails.
func (r *Refusal) short() []need {
	a := *r.at
	a.search = &search{budget: &budget{searchBudget}}
	var short []need
	for i := range r.needs {
		if _, found := a.preferredHints(a.providers(r.needs[i : i+1])); found != yes {
			short = append(short, r.needs[i])
		}
	}
	if short == nil {
		return r.needs
	}
	return short
}

// describe gives a need and the room for it: "4 cpu in one zone [free: node-0 3, node-1 1 to 2]".
func (r *Refusal) describe(n need) string {
	a := *r.at
	a.search = &search{budget: &budget{searchBudget}}
	p := a.providers([]need{n})[0]
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s", n.format(n.amount), n.name)
	switch {
	case r.cause != unaligned:
	case p.width == 1 || a.policy == topology.PolicySingleNUMANode:
		text.WriteString(" in one zone")
	default:
		fmt.Fprintf(&text, " in %d zones", p.width)
	}
	if p.possiblyIn != 0 {
		fmt.Fprintf(&text, ", tied to %s by an init container", zoneNames(n.zonesOf(p.possiblyIn)))
	}
	var rooms []string
	for id := range a.zones.All() {
		rooms = append(rooms, a.describeRoom(n, id))
	}
	return fmt.Sprintf("%s [free: %s]", &text, strings.Join(rooms, ", "))
}

func (a *attempt) describeRoom(n need, id int) string {
	room := a.room(n.stock, n.binsIn(only(id))).plus(exactly(a.initMemory(n.name, only(id))))
	text := topology.ZoneName(id) + " " + n.format(room.Min)
	if room.Max > room.Min {
		text += " to " + n.format(room.Max)
	}
	if n.manager == byMemoryManager && a.zones.Len() > 1 {
		switch g := a.groups[id]; {
		case g.with != 0:
			text += " only as " + zoneNames(g.with)
		case g.alone && a.policy != topology.PolicySingleNUMANode:
			text += " only by itself"
		}
	}
	return text
}

func (s *stock) format(amount int64) string {
	if s.manager != byMemoryManager {
		return fmt.Sprint(amount)
	}
	if amount > 1<<30 {
		amount -= amount % mebibyte
	}
	return resource.NewQuantity(amount, resource.BinarySI).String()
}

func zoneNames(zones zoneSet) string {
	var names []string
	for id := range zones.All() {
		names = append(names, topology.ZoneName(id))
	}
	return strings.Join(names, "+")
}
