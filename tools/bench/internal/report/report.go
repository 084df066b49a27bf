// Package report gives the benchmark suites one shape and one way to print their figures.
package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"
)

// Suite measures one component beside its peer.
type Suite struct {
	// Name picks the suite on the command line.
	Name string
	// Peer names what ours is compared with.
	Peer string
	// Run adds a row for each thing it measures. A missed target is a row, not an error.
	Run func(context.Context, *Table) error
}

// Row is one measurement.
type Row struct {
	Work, Peer, Ours, Ratio, Target string
	// Missed is true if there is a target and ours did not meet it.
	Missed bool
}

// Table collects a suite's rows.
type Table struct{ rows []Row }

// Add adds a row as it is.
func (t *Table) Add(row Row) { t.rows = append(t.rows, row) }

// Figure is a measured cost: less is better.
type Figure struct {
	Value float64
	Text  string
}

// Seconds is a duration as a Figure.
func Seconds(d time.Duration) Figure {
	return Figure{Value: d.Seconds(), Text: fmt.Sprintf("%.3g s", d.Seconds())}
}

// MiB is a number of bytes as a Figure.
func MiB(bytes uint64) Figure {
	mebibytes := float64(bytes) / (1 << 20)
	return Figure{Value: mebibytes, Text: fmt.Sprintf("%.0f MiB", mebibytes)}
}

// Compare adds a row in which the peer must cost at least factor times what ours does. A factor of 0 sets no target.
func (t *Table) Compare(work string, peer, ours Figure, factor float64) {
	ratio := peer.Value / ours.Value
	row := Row{Work: work, Peer: peer.Text, Ours: ours.Text, Ratio: formatRatio(ratio), Missed: ratio < factor}
	if factor > 0 {
		row.Target = fmt.Sprintf("%gx", factor)
	}
	t.Add(row)
}

func formatRatio(ratio float64) string {
	if ratio < 3 {
		return fmt.Sprintf("%.2fx", ratio)
	}
	return fmt.Sprintf("%.1fx", ratio)
}

// Missed counts the rows that missed their target.
func (t *Table) Missed() int {
	return len(slices.DeleteFunc(slices.Clone(t.rows), func(row Row) bool { return !row.Missed }))
}

// Print writes the rows as aligned columns.
func (t *Table) Print(out io.Writer, peer string) error {
	columns := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(columns, "Work\t%s\tOurs\tRatio\tTarget\t\n", peer)
	for _, row := range t.rows {
		verdict := ""
		switch {
		case row.Missed:
			verdict = "MISSED"
		case row.Target != "":
			verdict = "met"
		}
		fmt.Fprintf(columns, "%s\t%s\t%s\t%s\t%s\t%s\n", row.Work, row.Peer, row.Ours, row.Ratio, row.Target, verdict)
	}
	return columns.Flush()
}

// Median returns the middle one of several measurements.
func Median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
