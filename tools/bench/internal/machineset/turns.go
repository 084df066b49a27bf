package machineset

import (
	"fmt"
	"time"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// outcome is what a contender took for a piece of work.
type outcome struct {
	took  time.Duration
	usage testenv.Usage
}

// inTurn has the contenders do the work alternately, and returns the medians of each. Those of stock are nil if ours runs alone.
func (b *bench) inTurn(work func(contender) (outcome, error)) (theirs *outcome, mine outcome, err error) {
	outcomes := map[string][]outcome{}
	for range b.Rounds {
		for _, who := range b.contenders() {
			result, err := work(who)
			if err != nil {
				return nil, mine, fmt.Errorf("%s: %w", who.name, err)
			}
			outcomes[who.name] = append(outcomes[who.name], result)
		}
	}
	if !b.Alone {
		theirs = new(medianOf(outcomes[stock.name]))
	}
	return theirs, medianOf(outcomes[ours.name]), nil
}

func (b *bench) contenders() []contender {
	if b.Alone {
		return []contender{ours}
	}
	return []contender{stock, ours}
}

func medianOf(outcomes []outcome) outcome {
	var memory []uint64
	var cpu, took []time.Duration
	for _, o := range outcomes {
		memory, cpu, took = append(memory, o.usage.PeakResident), append(cpu, o.usage.CPU), append(took, o.took)
	}
	return outcome{usage: testenv.Usage{PeakResident: report.Median(memory), CPU: report.Median(cpu)}, took: report.Median(took)}
}

// figure is blank for a contender that was not run.
func (o *outcome) figure(of func(*outcome) report.Figure) report.Figure {
	if o == nil {
		return report.Figure{}
	}
	return of(o)
}

func timeTaken(o *outcome) report.Figure  { return report.Seconds(o.took) }
func cpuTime(o *outcome) report.Figure    { return report.Seconds(o.usage.CPU) }
func peakMemory(o *outcome) report.Figure { return report.MiB(o.usage.PeakResident) }
