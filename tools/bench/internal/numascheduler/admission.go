package numascheduler

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/oracle"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// maxNeedless is the share of the pods that the kubelet admits which the model may turn away.
const maxNeedless = 0.001

// AdmissionSuite compares the admission model with the kubelet's own managers.
func AdmissionSuite(flags *flag.FlagSet) report.Suite {
	modes := oracle.Modes()
	admissions := flags.Int("admissions", 100_000/len(modes), "numa-admission: pods to try under each policy and scope.")
	seed := flags.Uint64("admission-seed", 1_000_000, "numa-admission: seed of the first machine. The tests use those below 10,000.")
	return report.Suite{Name: "numa-admission", Peer: "Kubelet", Run: func(ctx context.Context, run *report.Run) error {
		each := run.Sized(*admissions)
		results := make([]oracle.Tallies, len(modes))
		var group errgroup.Group
		group.SetLimit(runtime.NumCPU())
		for i, mode := range modes {
			group.Go(func() (err error) {
				results[i], err = oracle.Settled(ctx, mode, *seed+uint64(i*each), each)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		var restarted, stock oracle.Tally
		for i, mode := range modes {
			addTally(run, mode.String(), results[i][oracle.Watching], true)
			restarted.Add(results[i][oracle.Restarted])
			stock.Add(results[i][oracle.Stock])
		}
		addTally(run, "all, just after a restart", restarted, false)
		addTally(run, "all, on the stock exporter's data", stock, false)
		return nil
	}}
}

// addTally holds every view to being safe, and only a full one to being exact.
func addTally(run *report.Run, work string, tally oracle.Tally, exact bool) {
	needless := tally.Wrong + tally.Unknown + tally.Harmful
	share := float64(needless) / float64(tally.Admitted)
	row := report.Row{
		Work: work,
		Peer: fmt.Sprintf("admits %d of %d", tally.Admitted, tally.Decisions),
		Ours: fmt.Sprintf("%d passed but refused; %.3f%% rejected but admitted (%d wrong, %d unknown, %d harmful); %d in other zones; %d harmful ones passed",
			tally.Unsafe, 100*share, tally.Wrong, tally.Unknown, tally.Harmful, tally.Misplaced, tally.HarmPassed),
		Target:    "0",
		Missed:    tally.Unsafe > 0,
		AtAnySize: true,
	}
	if exact {
		row.Target, row.Missed = "0; under 0.1%; 0", row.Missed || share >= maxNeedless || tally.Misplaced > 0
	}
	if row.Missed {
		for _, problem := range tally.Errors[:min(5, len(tally.Errors))] {
			fmt.Fprintf(os.Stderr, "%s: %s\n", work, problem)
		}
	}
	run.Add(row)
}
