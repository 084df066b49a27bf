package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"
)

// Row is one measurement.
type Row struct {
	Work, Peer, Ours, Ratio, Target string
	// Missed is true if there is a target and ours did not meet it.
	Missed bool
	// AtAnySize is for a target that does not depend on the size of the work. The others hold at size 1.
	AtAnySize bool
}

// Add adds a row.
func (r *Run) Add(row Row) {
	if r.Size != 1 && !row.AtAnySize {
		row.Target, row.Missed = "", false
	}
	if r.Alone {
		row.Peer = ""
	}
	r.rows = append(r.rows, row)
}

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

// Compare adds a row in which the peer must cost at least factor times what ours does. A factor of 0 sets no target,
// and neither does a peer that was not measured.
func (r *Run) Compare(work string, peer, ours Figure, factor float64) {
	if peer == (Figure{}) {
		r.Add(Row{Work: work, Ours: ours.Text})
		return
	}
	ratio := peer.Value / ours.Value
	row := Row{Work: work, Peer: peer.Text, Ours: ours.Text, Ratio: formatRatio(ratio), Missed: ratio < factor}
	if factor > 0 {
		row.Target = fmt.Sprintf("%gx", factor)
	}
	r.Add(row)
}

func formatRatio(ratio float64) string {
	if ratio < 3 {
		return fmt.Sprintf("%.2fx", ratio)
	}
	return fmt.Sprintf("%.1fx", ratio)
}

// Missed counts the rows that missed their target.
func (r *Run) Missed() int {
	return len(slices.DeleteFunc(slices.Clone(r.rows), func(row Row) bool { return !row.Missed }))
}

// Print writes the rows as aligned columns.
func (r *Run) Print(out io.Writer, peer string) error {
	columns := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(columns, "Work\t%s\tOurs\tRatio\tTarget\t\n", peer)
	for _, row := range r.rows {
		outcome := ""
		if row.Target != "" {
			outcome = verdict(row.Missed)
		}
		fmt.Fprintf(columns, "%s\t%s\t%s\t%s\t%s\t%s\n", row.Work, row.Peer, row.Ours, row.Ratio, row.Target, outcome)
	}
	return columns.Flush()
}

func verdict(missed bool) string {
	if missed {
		return "MISSED"
	}
	return "met"
}

// Median returns the middle one of several measurements.
func Median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
