package explain

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/numa"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// maxGroups bounds the entries for nodes that fit, and for those that do not.
const maxGroups = 10

// WriteText implements plugin.Report.
func (r *Report) WriteText(text *plugin.Text) {
	for i := range r.Pods {
		pod := &r.Pods[i]
		if i > 0 {
			text.Linef("")
		}
		if pod.Binding != nil {
			pod.writeBinding(text)
		} else {
			pod.writeNodes(text)
		}
		for _, note := range pod.Notes {
			text.Linef("%s", note)
		}
	}
	if slices.ContainsFunc(r.Pods, func(p Pod) bool { return p.Binding == nil }) {
		text.Linef("")
		text.Linef("Not checked: affinity between pods, topology spread, host ports, volumes, resource claims, preemption.")
	}
	r.Unread.WriteText(text)
}

func (p *Pod) writeBinding(text *plugin.Text) {
	b := p.Binding
	phase := plugin.Painted{Colour: plugin.Plain, Text: string(b.Phase)}
	if b.Phase == corev1.PodFailed {
		phase.Colour = plugin.Red
	}
	text.Linef("%s is bound to %s, and is %s.", p.title(), b.Node, phase)
	if b.Reason != "" {
		text.Linef("  %s: %s", b.Reason, b.Message)
	}
	for _, c := range b.Containers {
		cpus := ""
		if c.CPUs != "" {
			cpus = ", on CPUs " + c.CPUs
		}
		text.Linef("  %s%s", c.where("+"), cpus)
	}
}

func (p *Pod) writeNodes(text *plugin.Text) {
	fitting := slices.DeleteFunc(slices.Clone(p.Nodes), func(n Node) bool { return n.Verdict == DoesNotFit })
	refusing := slices.DeleteFunc(slices.Clone(p.Nodes), func(n Node) bool { return n.Verdict != DoesNotFit })
	verb, mark := "fits", plugin.Painted{Colour: plugin.Green, Text: "yes"}
	if p.Verdict == MayFit {
		verb, mark = "may fit", plugin.Painted{Colour: plugin.Yellow, Text: "maybe"}
	}
	title := p.title()
	if p.Kind != podKind {
		title = "A pod of " + title
	}
	text.Linef("%s %s on %d of %d nodes.", title, verb, len(fitting), len(p.Nodes))
	writeGroups(text, mark, fitting)
	writeGroups(text, plugin.Painted{Colour: plugin.Red, Text: "no"}, refusing)
	if len(p.Unchecked) > 0 && len(fitting) > 0 {
		text.Linef("It also depends on its %s.", strings.Join(p.Unchecked, ", "))
	}
}

// writeGroups gives one entry to nodes with the same answer.
func writeGroups(text *plugin.Text, mark plugin.Painted, nodes []Node) {
	var answers []string
	names := map[string][]string{}
	for _, node := range nodes {
		answer := node.answer()
		if names[answer] == nil {
			answers = append(answers, answer)
		}
		names[answer] = append(names[answer], node.Name)
	}
	slices.SortStableFunc(answers, func(a, b string) int { return cmp.Compare(len(names[b]), len(names[a])) })
	left := len(nodes)
	for _, answer := range answers[:min(len(answers), maxGroups)] {
		text.Linef("  %s\t%s", mark, numa.Some(names[answer]))
		text.Linef("  %s\t  %s", plugin.Painted{Colour: plugin.Plain}, answer)
		left -= len(names[answer])
	}
	if left > 0 {
		text.Linef("  %s\t%d more nodes, which -o yaml lists", mark, left)
	}
}

func (n *Node) answer() string {
	switch {
	case n.Reason != "":
		return n.Reason
	case n.Data == "":
		return "zones not checked"
	case n.Data == ledger.TrustMissing:
		return "zones not checked: no topology"
	case len(n.Containers) == 0:
		return "nothing is pinned"
	}
	separator := "+"
	if !n.Exact {
		separator = " and/or "
	}
	places := make([]string, len(n.Containers))
	for i, c := range n.Containers {
		places[i] = c.where(separator)
	}
	return strings.Join(places, ", ")
}

func (c Container) where(separator string) string {
	return cmp.Or(c.Name, "the pod") + " in " + cmp.Or(strings.Join(c.Zones, separator), "no particular zone")
}
