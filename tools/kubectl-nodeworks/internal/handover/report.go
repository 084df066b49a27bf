package handover

import (
	"slices"

	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

// result is how a run ended.
type result string

const (
	planned   result = "Planned"
	unchanged result = "Unchanged"
	refused   result = "Refused"
	declined  result = "Declined"
	completed result = "Completed"
	failed    result = "Failed"
)

// report is a plan and how far it got.
type report struct {
	Command       direction          `json:"command"`
	Operator      installed.Operator `json:"operator"`
	HostedCluster string             `json:"hostedCluster,omitempty"`
	Result        result             `json:"result"`
	Obstacles     []string           `json:"obstacles,omitempty"`
	Warnings      []string           `json:"warnings,omitempty"`
	Steps         []reportedStep     `json:"steps,omitempty"`
	Error         string             `json:"error,omitempty"`
}

type reportedStep struct {
	Summary string `json:"summary"`
	// Changes is false for a step that only waits.
	Changes bool `json:"changes"`
	Done    bool `json:"done"`
}

func newReport(m move, p *plan) *report {
	r := &report{Command: m.direction, Operator: m.operator, HostedCluster: p.hostedCluster, Result: planned}
	switch {
	case len(p.obstacles) > 0:
		r.Result, r.Obstacles = refused, p.obstacles
	case len(p.steps) == 0:
		r.Result = unchanged
	default:
		r.Warnings = slices.Clone(p.warnings)
		for _, cause := range p.causes {
			r.Warnings = append(r.Warnings, "The cause: "+cause.Error())
		}
		for _, s := range p.steps {
			r.Steps = append(r.Steps, reportedStep{Summary: s.summary, Changes: s.change != nil})
		}
	}
	return r
}

// WriteText implements plugin.Report.
func (r *report) WriteText(text *plugin.Text) {
	subject, state := string(r.Operator), "taken over"
	if r.HostedCluster != "" {
		subject += " of hosted cluster " + r.HostedCluster
	}
	if r.Command == handback {
		state = "handed back"
	}
	switch r.Result {
	case planned:
		text.Linef("Plan for the %s of %s:", string(r.Command), subject)
		for i, s := range r.Steps {
			text.Linef("  %d. %s", i+1, s.Summary)
		}
		for _, warning := range r.Warnings {
			text.Linef("%s %s", plugin.Painted{Colour: plugin.Yellow, Text: "Warning:"}, warning)
		}
	case refused:
		for _, obstacle := range r.Obstacles {
			text.Linef("%s %s", plugin.Painted{Colour: plugin.Red, Text: "Refused:"}, obstacle)
		}
	case unchanged:
		text.Linef("Nothing to do: %s is already %s.", subject, state)
	case completed:
		text.Linef("%s %s is %s.", plugin.Painted{Colour: plugin.Green, Text: "Done:"}, subject, state)
	case declined, failed: // The command's error says it.
	}
}
