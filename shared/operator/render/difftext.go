package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

const (
	// longestInline is the size of the largest value that shares a line with its path.
	longestInline = 80
	contextLines  = 3
)

var signs = map[objectstate.Action]string{objectstate.Created: "+", objectstate.Changed: "~", objectstate.Deleted: "-"}

func diffText(results []located) string {
	var text strings.Builder
	for _, result := range results {
		fmt.Fprintf(&text, "%s %s", signs[result.Action], result.Ref)
		if result.cluster != "" {
			fmt.Fprintf(&text, " (%s)", result.cluster)
		}
		text.WriteString("\n")
		for _, change := range result.Changes {
			writeChange(&text, change)
		}
	}
	return text.String()
}

// writeChange compares long values line by line, since a config file may differ in several places.
func writeChange(text *strings.Builder, change objectstate.Change) {
	if max(len(change.Old), len(change.New)) <= longestInline {
		fmt.Fprintf(text, "    %s\n", change)
		return
	}
	fmt.Fprintf(text, "    %s:\n", change.Path)
	write := func(sign string, lines []string) {
		for _, line := range lines {
			fmt.Fprintf(text, "      %s %s\n", sign, line)
		}
	}
	before, after := linesOf(change.Old), linesOf(change.New)
	hunks := difflib.NewMatcher(before, after).GetGroupedOpCodes(contextLines)
	if len(hunks) == 0 {
		// They differ only in layout.
		write("-", []string{change.Old})
		write("+", []string{change.New})
	}
	for i, hunk := range hunks {
		if i > 0 {
			write(" ", []string{"..."})
		}
		for _, edit := range hunk {
			if edit.Tag == 'e' {
				write(" ", before[edit.I1:edit.I2])
				continue
			}
			write("-", before[edit.I1:edit.I2])
			write("+", after[edit.J1:edit.J2])
		}
	}
}

// linesOf spreads a JSON value over lines: a string as its text, indented if that is JSON, and all else as YAML.
func linesOf(value string) []string {
	if value == "" {
		return nil
	}
	var content string
	var indented bytes.Buffer
	if json.Unmarshal([]byte(value), &content) != nil {
		content = value
		if asYAML, err := yaml.JSONToYAML([]byte(value)); err == nil {
			content = string(asYAML)
		}
	} else if json.Indent(&indented, []byte(content), "", "  ") == nil {
		content = indented.String()
	}
	return strings.Split(strings.TrimSuffix(content, "\n"), "\n")
}
