package plugin

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"k8s.io/cli-runtime/pkg/printers"
)

// Colour is a terminal's code for one. All have one length, so painted columns stay aligned.
type Colour string

// Colours. Paint every cell of a column or none; Plain is for those that need no colour.
const (
	Plain  Colour = "39"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

// Painted is an argument of Text.Linef that is coloured on a terminal.
type Painted struct {
	Colour Colour
	Text   string
}

// Text is output for people. Tabs in neighbouring lines form columns.
type Text struct {
	columns *tabwriter.Writer
	// buffer saves a write for each cell.
	buffer   *bufio.Writer
	coloured bool
}

// NewText returns a Text that writes to out on Flush.
func NewText(out io.Writer) *Text {
	buffer := bufio.NewWriter(out)
	return &Text{columns: tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0), buffer: buffer, coloured: printers.AllowsColorOutput(out)}
}

// Linef adds a line. Control characters in strings, which often come from the cluster, are made harmless.
func (t *Text) Linef(format string, args ...any) {
	shown := make([]any, len(args))
	for i, arg := range args {
		switch value := arg.(type) {
		case Painted:
			shown[i] = t.paint(value)
		case string:
			shown[i] = harmless(value)
		case error:
			shown[i] = harmless(value.Error())
		default:
			shown[i] = arg
		}
	}
	// Flush reports a failed write.
	_, _ = fmt.Fprintf(t.columns, format+"\n", shown...)
}

// Flush writes the lines that were added.
func (t *Text) Flush() error {
	if err := cmp.Or(t.columns.Flush(), t.buffer.Flush()); err != nil {
		return fmt.Errorf("printing the result: %w", err)
	}
	return nil
}

func (t *Text) paint(painted Painted) string {
	if !t.coloured {
		return harmless(painted.Text)
	}
	return "\x1b[" + string(painted.Colour) + "m" + harmless(painted.Text) + "\x1b[0m"
}

func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
