package machineset

import (
	"cmp"

	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// Report is what the operator would do to bring a set to Replicas.
type Report struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Current counts the set's Machines, without those that are being deleted.
	Current  int   `json:"current"`
	Replicas int32 `json:"replicas"`
	// LeftAlone says why the operator would do nothing at all.
	LeftAlone string `json:"leftAlone,omitempty"`
	// Adopt comes first, then Create or Delete.
	Adopt []string `json:"adopt,omitempty"`
	// Create is a number, because new Machines get random names.
	Create int `json:"create"`
	// Delete is in order, the first to go first.
	Delete []Deletion  `json:"delete,omitempty"`
	Notes  []string    `json:"notes,omitempty"`
	Unread plugin.Gaps `json:"unread,omitempty"`
}

// Deletion is a Machine that would go.
type Deletion struct {
	Machine string `json:"machine"`
	Node    string `json:"node,omitempty"`
	Reason  string `json:"reason"`
}

// WriteText implements plugin.Report.
func (r *Report) WriteText(text *plugin.Text) {
	if r.LeftAlone != "" {
		text.Linef("MachineSet %s/%s would be left alone: %s", r.Namespace, r.Name, r.LeftAlone)
		return
	}
	text.Linef("MachineSet %s/%s would go from %d to %d Machines.", r.Namespace, r.Name, r.Current, r.Replicas)
	for _, name := range r.Adopt {
		text.Linef("  %s\t%s\tmatches the selector, and has no controller", plugin.Painted{Colour: plugin.Yellow, Text: "adopt"}, name)
	}
	if r.Create > 0 {
		text.Linef("  %s\t%d named %s-*\tfrom the set's template", plugin.Painted{Colour: plugin.Green, Text: "create"}, r.Create, r.Name)
	}
	for _, deletion := range r.Delete {
		text.Linef("  %s\t%s\t%s\tNode: %s", plugin.Painted{Colour: plugin.Red, Text: "delete"}, deletion.Machine, deletion.Reason, cmp.Or(deletion.Node, "none"))
	}
	if len(r.Adopt)+r.Create+len(r.Delete) == 0 {
		text.Linef("  nothing to do")
	}
	for _, note := range r.Notes {
		text.Linef("%s", note)
	}
	r.Unread.WriteText(text)
}
