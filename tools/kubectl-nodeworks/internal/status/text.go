package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/plugin"
)

const (
	none = "-"
	// digestShown is as much of a digest as container engines show.
	digestShown = len("sha256:") + 12
)

// WriteText puts what needs action last, where it stays on the screen.
func (r *Report) WriteText(text *plugin.Text) {
	text.Linef("OPERATOR\tINSTALLED\tVERSION\tREADY\tLEADER")
	for _, operator := range r.Operators {
		operator.writeRows(text)
	}
	if len(r.AbsentAPIs) > 0 {
		text.Linef("\nNot in this cluster: %s", strings.Join(r.AbsentAPIs, ", "))
	}
	if r.Guest != nil {
		r.Guest.write(text)
	}
	writeFindings(text, "Notices", plugin.Yellow, r.Notices)
	if len(r.Unread) > 0 {
		text.Linef("\nCould not read:")
		for _, unread := range r.Unread {
			text.Linef("  %s: %s", plugin.Painted{Colour: plugin.Yellow, Text: unread.What}, unread.Cause)
		}
	}
	writeFindings(text, "Not healthy", plugin.Red, r.Unhealthy)
	if r.Verdict == Healthy {
		text.Linef("\n%s", plugin.Painted{Colour: plugin.Green, Text: "Everything is healthy."})
	}
}

func writeFindings(text *plugin.Text, title string, colour plugin.Colour, findings []Finding) {
	if len(findings) > 0 {
		text.Linef("\n%s:", title)
	}
	for _, finding := range findings {
		text.Linef("  %s: %s", finding.String(), plugin.Painted{Colour: colour, Text: finding.Reason})
		if finding.Message != "" {
			text.Linef("    %s", finding.Message)
		}
		if finding.Fix != "" {
			text.Linef("    Fix: %s", finding.Fix)
		}
	}
}

// writeRows gives each installation a row, but HyperShift's, of which there may be hundreds, one for each version.
func (o Operator) writeRows(text *plugin.Text) {
	row := func(where, version, ready string) {
		text.Linef("%s\t%s\t%s\t%s\t%s", string(o.Name), where, version, ready, o.leaders())
	}
	if o.Installed == nil {
		row("unknown", none, none)
	} else if !*o.Installed {
		row("no", none, none)
	}
	hosted := map[string][]installed.Installation{}
	for _, i := range o.Installations {
		if i.Method == installed.HyperShift {
			hosted[versionOf(i)] = append(hosted[versionOf(i)], i)
		} else {
			row(fmt.Sprintf("%s (%s)", i.Namespace, i.Method), versionOf(i), readiness(i))
		}
	}
	for _, version := range slices.Sorted(maps.Keys(hosted)) {
		where := hosted[version][0].Namespace
		if others := len(hosted[version]) - 1; others > 0 {
			where += fmt.Sprintf(" and %d more", others)
		}
		row(fmt.Sprintf("%s (%s)", where, installed.HyperShift), version, readiness(hosted[version]...))
	}
}

func versionOf(i installed.Installation) string {
	_, digest, _ := strings.Cut(i.Image, "@")
	return cmp.Or(i.Version, digest[:min(len(digest), digestShown)], none)
}

func readiness(installations ...installed.Installation) string {
	var ready, wanted int32
	for _, i := range installations {
		ready, wanted = ready+i.ReadyReplicas, wanted+i.Replicas
	}
	return fmt.Sprintf("%d/%d", ready, wanted)
}

func (o Operator) leaders() plugin.Painted {
	if len(o.HostedClusters) == 0 {
		return plugin.Painted{Colour: colourOf(o.Leader), Text: string(o.Leader)}
	}
	counts := map[installed.Leader]int{}
	for _, cluster := range o.HostedClusters {
		counts[cluster.Leader]++
	}
	var parts []string
	for _, leader := range []installed.Leader{installed.Ours, installed.Either, installed.Stock, installed.Nobody, installed.Unknown} {
		if counts[leader] > 0 {
			parts = append(parts, fmt.Sprintf("%s in %d", leader, counts[leader]))
		}
	}
	return plugin.Painted{Colour: plugin.Plain, Text: fmt.Sprintf("%s of %d hosted", strings.Join(parts, ", "), len(o.HostedClusters))}
}

func colourOf(leader installed.Leader) plugin.Colour {
	if leader == installed.Ours {
		return plugin.Green
	}
	return plugin.Plain
}

func (g *Guest) write(text *plugin.Text) {
	if g.Karpenter == nil {
		text.Linef("\nHosted cluster %s does not have Karpenter enabled.", g.Name)
		return
	}
	text.Linef("\nHosted cluster %s; Karpenter operator: %s", g.Name, plugin.Painted{Colour: colourOf(g.Karpenter.Leader), Text: string(g.Karpenter.Leader)})
	if len(g.Classes) > 0 {
		text.Linef("\nCLASS\tVERSION\tREADY\tPUBLISHED\tSAFE TO HAND BACK")
	}
	for _, c := range g.Classes {
		text.Linef("%s\t%s\t%s\t%s\t%s", c.Name, cell(c.Version), cell(c.Ready), cell(c.ConfigPublished), cell(c.SafeToHandBack))
	}
	if len(g.NodeClaims) > 0 {
		text.Linef("\nNODECLAIM\tCLASS\tTYPE\tNODE\tSTATE\tAGE")
	}
	for _, c := range g.NodeClaims {
		text.Linef("%s\t%s\t%s\t%s\t%s\t%s", c.Name, cell(c.Class), cell(c.InstanceType), cell(c.Node), c.State, age(c.Created))
	}
	if len(g.PendingCSRs) > 0 {
		text.Linef("\nPENDING CSR\tSIGNER\tNODE\tREASON\tAGE")
	}
	for _, c := range g.PendingCSRs {
		text.Linef("%s\t%s\t%s\t%s\t%s", c.Name, c.Signer, cell(c.Node), c.Reason, age(c.Created))
	}
}

func cell[Text ~string](value Text) string { return cmp.Or(string(value), none) }

func age(created metav1.Time) string { return duration.HumanDuration(time.Since(created.Time)) }
