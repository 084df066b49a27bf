// Package oracle tests the admission model against the kubelet's own managers, on made-up machines and pods.
// All that the model learns of a node passes through the exporter's code and a NodeResourceTopology.
package oracle

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
)

// Mode is a setting of the topology manager.
type Mode struct {
	Policy topology.Policy
	Scope  topology.Scope
}

func (m Mode) String() string { return fmt.Sprintf("%s, %s scope", m.Policy, m.Scope) }

// Modes returns every policy in every scope.
func Modes() []Mode {
	var modes []Mode
	for _, policy := range []topology.Policy{topology.PolicySingleNUMANode, topology.PolicyRestricted, topology.PolicyBestEffort, topology.PolicyNone} {
		modes = append(modes, Mode{policy, topology.ScopeContainer}, Mode{policy, topology.ScopePod})
	}
	return modes
}

// View is how much the model has to go on.
type View int

const (
	// Watching has seen every pod of the node arrive.
	Watching View = iota
	// Restarted has only the objects as they are now.
	Restarted
	// Stock has seen every pod arrive, but its reports lack the extra attributes. It is not
	// tried on machines with align-by-socket, or with devices that are not in just one zone.
	Stock
	views
)

func (v View) String() string { return [...]string{"watching", "restarted", "stock exporter"}[v] }

// Tally counts how the model's answers compare with the kubelet's.
type Tally struct {
	// Decisions are the pods that were tried, and Admitted those of them that the kubelet took.
	Decisions, Admitted int
	// Unsafe are pods that the model passed and the kubelet refused.
	Unsafe int
	// Wrong are pods that the model took to be refused and the kubelet admitted.
	Wrong int
	// Unknown are pods that the model kept out as uncertain or harmful, and that the kubelet admitted without harm.
	Unknown int
	// Harmful are pods that the model so kept out, and that the kubelet did pin to one zone of a memory group.
	Harmful int
	// HarmPassed are pods that the model passed, and that the kubelet so pinned.
	HarmPassed int
	// Misplaced are pods that got other zones than the model gave; Inexact, those for which it gave a choice of zones.
	Misplaced, Inexact int
	// Miscounted are decisions before which a zone's true room was outside the model's bounds. It is not checked for Stock.
	Miscounted int
	// Overdrawn are pods to which the kubelet gave CPUs that were not free, as it can if sockets differ in size.
	// Their zones are not compared.
	Overdrawn int
	// Errors describe each of Unsafe, Wrong, Misplaced and Miscounted.
	Errors []string
}

// Add adds another tally to this one.
func (t *Tally) Add(o Tally) {
	t.Decisions += o.Decisions
	t.Admitted += o.Admitted
	t.Unsafe += o.Unsafe
	t.Wrong += o.Wrong
	t.Unknown += o.Unknown
	t.Overdrawn += o.Overdrawn
	t.Harmful += o.Harmful
	t.HarmPassed += o.HarmPassed
	t.Misplaced += o.Misplaced
	t.Inexact += o.Inexact
	t.Miscounted += o.Miscounted
	t.Errors = append(t.Errors, o.Errors...)
}

// Tallies are indexed by View.
type Tallies [views]Tally

// Settled tries pods one at a time on machine after machine, from a first seed on, with the report
// up to date before each. Pods that the model rejects go to the kubelet too, as another scheduler's would.
func Settled(ctx context.Context, mode Mode, seed uint64, decisions int) (Tallies, error) {
	var tallies Tallies
	for ; tallies[Watching].Decisions < decisions && ctx.Err() == nil; seed++ {
		n, err := newNode(seed, mode)
		if err != nil {
			return tallies, err
		}
		for range min(n.life(), decisions-tallies[Watching].Decisions) {
			if !n.settledStep(&tallies) {
				break
			}
		}
		n.kubelet.Close()
	}
	return tallies, ctx.Err()
}

// settledStep returns false once a pod has broken into a memory group or been given CPUs that
// were not free: the kubelet's own books are wrong from then on.
func (n *node) settledStep(tallies *Tallies) bool {
	pod := n.pod()
	asks := admission.NewPod(pod)
	var predictions [views]admission.Prediction
	for view, l := range [views]*ledger.Ledger{Watching: n.watching, Restarted: n.restarted(), Stock: n.stock} {
		model := l.Node(ledger.WhatIf{})
		predictions[view] = n.predict(model, pod, asks)
		if problem := n.miscounts(model); problem != "" && View(view) != Stock {
			tallies[view].Miscounted++
			tallies[view].Errors = append(tallies[view].Errors, n.describe(pod, problem))
		}
	}
	n.bind(pod)
	breaksGroup := n.watching.Node(ledger.WhatIf{}).Split() != 0
	free := n.kubelet.Free().CPUs
	result := n.admit(pod)
	overdrew := slices.ContainsFunc(result.Containers, func(c kubelet.Allocation) bool {
		return slices.ContainsFunc(c.CPUs, func(cpu int) bool { return !slices.Contains(free, cpu) })
	})
	harmed := n.brokeGroup(result)
	for view, prediction := range predictions {
		if View(view) == Stock && !n.suitsStock() {
			continue
		}
		got := n.placements(result)
		if overdrew {
			tallies[view].Overdrawn++
			got = nil
		}
		if problem := tallies[view].count(prediction, result, got, harmed); problem != "" {
			tallies[view].Errors = append(tallies[view].Errors, n.describe(pod, problem))
		}
	}
	if result.Admitted {
		n.start(pod)
	}
	n.deliver(n.scan())
	// More leave when the node is full, so that it stays around the limit, where the answers are hard.
	if len(n.running) > 0 && (n.percent(15) || !result.Admitted && n.percent(50)) {
		n.remove(n.running[n.IntN(len(n.running))])
		n.deliver(n.scan())
	}
	return !breaksGroup && !overdrew
}

// count returns what the model got wrong, if anything.
func (t *Tally) count(prediction admission.Prediction, result kubelet.Result, got []admission.Placement, harmed bool) string {
	t.Decisions++
	if !result.Admitted {
		if prediction.Verdict != admission.Admitted {
			return ""
		}
		t.Unsafe++
		return fmt.Sprintf("passed to %v, but refused: %s", prediction.Placements, result.Message)
	}
	t.Admitted++
	switch prediction.Verdict {
	case admission.Refused:
		t.Wrong++
		return fmt.Sprintf("admitted to %v, but rejected: %s", got, prediction.Refusal)
	case admission.Uncertain, admission.Harmful:
		if harmed {
			t.Harmful++
		} else {
			t.Unknown++
		}
		return ""
	default:
	}
	if harmed {
		t.HarmPassed++
	}
	if !prediction.Exact {
		t.Inexact++
	}
	if !agrees(prediction, got) {
		t.Misplaced++
		return fmt.Sprintf("admitted to %v, but predicted %v", got, prediction.Placements)
	}
	return ""
}

func (n *node) placements(result kubelet.Result) []admission.Placement {
	all := make([]admission.Placement, len(result.Containers))
	for i, c := range result.Containers {
		all[i] = admission.Placement{Container: c.Name, Memory: c.MemoryZones}
		for _, cpu := range c.CPUs {
			all[i].CPUs |= topology.NewZoneSet(n.zoneOf(cpu))
		}
		for _, d := range c.Devices {
			all[i].Devices |= d.Zones
		}
	}
	return all
}

// agrees reports whether each container is within its predicted zones, and in all of them if the prediction is exact.
func agrees(prediction admission.Prediction, got []admission.Placement) bool {
	for i, actual := range got {
		var predicted admission.Placement
		if prediction.Placements != nil {
			predicted = prediction.Placements[i]
		}
		if actual.CPUs&^predicted.CPUs != 0 || actual.Memory&^predicted.Memory != 0 || actual.Devices&^predicted.Devices != 0 ||
			prediction.Exact && (actual.CPUs != predicted.CPUs || actual.Memory != predicted.Memory) {
			return false
		}
	}
	return true
}

// Racing schedules pods onto nodes whose reports lag, and whose kubelets take the pods in any order.
// Only pods that the model passes are bound, so only Decisions, Admitted and Unsafe are counted.
func Racing(mode Mode, view View, seed uint64, decisions int) (Tally, error) {
	var tally Tally
	for ; tally.Decisions < decisions; seed++ {
		n, err := newNode(seed, mode)
		if err != nil {
			return tally, err
		}
		r := race{node: n, view: view, tally: &tally}
		end := min(decisions, tally.Decisions+n.life())
		if view == Stock && !n.suitsStock() {
			end = 0
		}
		for tally.Decisions < end || len(r.inbox) > 0 {
			r.step(tally.Decisions < end)
		}
		n.kubelet.Close()
	}
	return tally, nil
}

type race struct {
	*node
	view  View
	tally *Tally
	// inbox has the pods that are bound and that the kubelet has not seen; starting, those in their init containers.
	inbox, starting, terminating []*corev1.Pod
	reports                      []report
}

func (r *race) step(schedule bool) {
	take := func(pods *[]*corev1.Pod) *corev1.Pod {
		i := r.IntN(len(*pods))
		pod := (*pods)[i]
		*pods = slices.Delete(*pods, i, i+1)
		return pod
	}
	switch roll := r.IntN(100); {
	case roll < 35 && schedule:
		r.schedule()
	case roll < 50 && len(r.inbox) > 0:
		pod := take(&r.inbox)
		if result := r.admit(pod); result.Admitted {
			r.tally.Admitted++
			r.starting = append(r.starting, pod)
		} else {
			r.tally.Unsafe++
			r.tally.Errors = append(r.tally.Errors, r.describe(pod, "refused: "+result.Message))
		}
	case roll < 60 && len(r.starting) > 0:
		r.start(take(&r.starting))
	case roll < 68 && len(r.terminating) > 0:
		r.remove(take(&r.terminating))
	case roll >= 68 && roll < 80 && len(r.running) > 0 && len(r.inbox) == 0:
		// No scheduler can foresee a deletion that begins after it has bound a pod.
		pod := take(&r.running)
		r.terminate(pod)
		r.terminating = append(r.terminating, pod)
	case roll >= 80 && roll < 88:
		r.reports = append(r.reports, r.scan())
	case roll >= 88 && len(r.reports) > 0:
		r.deliver(r.reports[0])
		r.reports = r.reports[1:]
	}
}

func (r *race) schedule() {
	l := r.watching
	switch r.view {
	case Restarted:
		l = r.restarted()
	case Stock:
		l = r.stock
	default:
	}
	pod := r.pod()
	asks := admission.NewPod(pod)
	r.tally.Decisions++
	if r.predict(l.Node(ledger.WhatIf{}), pod, asks).Verdict == admission.Admitted {
		l.Reserve(pod, asks)
		r.bind(pod)
		r.inbox = append(r.inbox, pod)
	}
}
