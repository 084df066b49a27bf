package plugin

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"k8s.io/cli-runtime/pkg/printers"

	"github.com/nodeworks-operators/nodeworks/shared/cli"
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

// Linef adds a line. Control characters in the arguments, which often come from the cluster, are made harmless.
func (t *Text) Linef(format string, args ...any) {
	shown := make([]any, len(args))
	for i, arg := range args {
		switch value := arg.(type) {
		case Painted:
			shown[i] = t.paint(value)
		case int: // It may be a width.
			shown[i] = value
		default:
			shown[i] = harmless{value}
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
		return cli.Printable(painted.Text)
	}
	return "\x1b[" + string(painted.Colour) + "m" + cli.Printable(painted.Text) + "\x1b[0m"
}

// harmless formats a value of any type, and then makes that printable.
type harmless struct{ value any }

func (h harmless) Format(out fmt.State, verb rune) {
	_, _ = io.WriteString(out, cli.Printable(fmt.Sprintf(fmt.FormatString(out, verb), h.value)))
}
