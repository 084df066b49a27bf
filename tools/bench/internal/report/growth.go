package report

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

// maxGrowth is how much more a unit of work may cost than in the smallest run. It allows for what runs differ by.
const maxGrowth = 1.5

type cost struct {
	work, unit string
	units      int
	usage      testenv.Usage
}

// AddCost notes what a program used for that many units of work. The work has the same name at every size.
func (r *Run) AddCost(work string, units int, unit string, usage testenv.Usage) {
	r.costs = append(r.costs, cost{work: work, unit: unit, units: units, usage: usage})
}

// Spent returns the CPU time that a process spends during work, and its peak memory so far.
func Spent(process *testenv.Process, work func() error) (testenv.Usage, error) {
	before, err := process.Usage()
	if err != nil {
		return testenv.Usage{}, err
	}
	if err := work(); err != nil {
		return testenv.Usage{}, err
	}
	after, err := process.Usage()
	after.CPU -= before.CPU
	return after, err
}

func (c cost) millisecondsEach() float64 { return 1000 * c.usage.CPU.Seconds() / float64(c.units) }
func (c cost) kibibytesEach() float64    { return float64(c.usage.PeakResident) / 1024 / float64(c.units) }

// PrintGrowth writes the costs of one suite's runs, which are in order of size. It returns how many grew faster than the work.
func PrintGrowth(out io.Writer, runs []*Run) (missed int, err error) {
	if len(runs[0].costs) == 0 {
		return 0, nil
	}
	columns := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprint(columns, "\nCost of\tUnits\tCPU\tEach\tPeak memory\tEach\tGrowth of each\t\n")
	for _, first := range runs[0].costs {
		for i, run := range runs {
			at := slices.IndexFunc(run.costs, func(c cost) bool { return c.work == first.work })
			if at < 0 {
				continue
			}
			c, growth := run.costs[at], "\t"
			if i > 0 {
				cpu, memory := c.millisecondsEach()/first.millisecondsEach(), c.kibibytesEach()/first.kibibytesEach()
				grew := max(cpu, memory) > maxGrowth
				if growth = fmt.Sprintf("%.2fx, %.2fx\t%s", cpu, memory, verdict(grew)); grew {
					missed++
				}
			}
			fmt.Fprintf(columns, "%s\t%d %s\t%s\t%.3g ms\t%s\t%.0f KiB\t%s\n",
				c.work, c.units, c.unit, Seconds(c.usage.CPU).Text, c.millisecondsEach(), MiB(c.usage.PeakResident).Text, c.kibibytesEach(), growth)
		}
	}
	return missed, columns.Flush()
}
