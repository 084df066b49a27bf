package topology

import (
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/ledger"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/numa"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

const barWidth = 20

// WriteText implements plugin.Report.
func (r *Report) WriteText(text *plugin.Text) {
	var missing, unknown []string
	var shown int
	paragraph := func() {
		if shown++; shown > 1 {
			text.Linef("")
		}
	}
	for i := range r.Nodes {
		switch node := &r.Nodes[i]; node.Data {
		case "":
			unknown = append(unknown, node.Name)
		case ledger.TrustMissing:
			missing = append(missing, node.Name)
		default:
			paragraph()
			node.writeText(text)
		}
	}
	if len(missing)+len(r.Unread) > 0 {
		paragraph()
	} else if shown == 0 {
		text.Linef("The cluster has no nodes.")
	}
	if len(missing) > 0 {
		text.Linef("%s (pods go there unchecked): %s", plugin.Painted{Colour: plugin.Yellow, Text: "No topology"}, numa.Some(missing))
	}
	if len(unknown) > 0 {
		text.Linef("Nodes: %s", numa.Some(unknown))
	}
	r.Unread.WriteText(text)
}

func (n *Node) writeText(text *plugin.Text) {
	title := n.Name
	if n.Policy != "" {
		title += ": " + string(n.Policy) + ", " + string(n.Scope) + " scope"
	}
	if n.Cordoned {
		title += ", cordoned"
	}
	text.Linef("%s", title)
	if n.Problem != "" {
		colour := plugin.Red
		if n.Data == ledger.TrustLimited {
			colour = plugin.Yellow
		}
		text.Linef("  %s: %s", plugin.Painted{Colour: colour, Text: string(n.Data) + " data"}, n.Problem)
	}
	for _, zone := range n.Zones {
		label := zone.Name
		for _, resource := range zone.Resources {
			text.Linef("  %s\t%s\t%s\t%s", label, string(resource.Name), resource.bar(), resource.figures())
			label = ""
		}
	}
	if len(n.Unreported) > 0 {
		text.Linef("  counted, though not yet reported: %s", numa.Some(n.Unreported))
	}
	text.Linef("  largest pinned pod: %s", n.largest())
}

func (n *Node) largest() string {
	switch {
	case n.Data == ledger.TrustStale || n.Data == ledger.TrustInvalid:
		return "none, until the data can be trusted"
	case len(n.Zones) == 0:
		return "none; the kubelet pins nothing"
	case n.LargestPod == nil:
		return "none"
	}
	var parts []string
	if cpus := n.LargestPod.CPUs; cpus > 0 {
		parts = append(parts, numa.Amount(corev1.ResourceCPU, cpus)+" cpu")
	}
	if memory := n.LargestPod.Memory; memory > 0 {
		parts = append(parts, numa.Amount(corev1.ResourceMemory, memory)+" memory")
	}
	return strings.Join(parts, ", ")
}

// bar draws what is used, what may be, and what is free. It is empty or full only if the zone is.
func (r Resource) bar() plugin.Painted {
	cells := func(amount int64) int {
		if amount <= 0 || amount >= r.Allocatable {
			return barWidth * int(min(max(amount, 0), 1))
		}
		return min(max(int(math.Round(barWidth*float64(amount)/float64(r.Allocatable))), 1), barWidth-1)
	}
	free, possiblyFree := cells(r.Free), cells(r.Free+r.MaybeFree)
	colour := plugin.Green
	if free == 0 {
		colour = plugin.Red
	} else if free <= barWidth/4 {
		colour = plugin.Yellow
	}
	return plugin.Painted{
		Colour: colour,
		Text:   strings.Repeat("█", barWidth-possiblyFree) + strings.Repeat("▒", possiblyFree-free) + strings.Repeat("░", free),
	}
}

func (r Resource) figures() string {
	free := numa.Amount(r.Name, r.Free)
	if r.MaybeFree > 0 {
		free += " to " + numa.Amount(r.Name, r.Free+r.MaybeFree)
	}
	return free + " of " + numa.Amount(r.Name, r.Allocatable) + " free"
}
