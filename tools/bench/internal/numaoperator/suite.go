// Package numaoperator measures the NUMA resources operator on a simulated OpenShift, beside the stock one if that is given.
package numaoperator

import (
	"context"
	"flag"
	"fmt"
	"strconv"
	"time"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// figures are what was measured of one operator.
type figures struct {
	// noticed is the mean time from the last DaemonSet turning ready until the resource is Available.
	noticed time.Duration
	// rolloutCPU is spent on those rollouts.
	rolloutCPU time.Duration
	// writes and cpu are spent on pool updates that change nothing for the exporters.
	writes int
	cpu    time.Duration
	// whole is all that the process used.
	whole testenv.Usage
}

// shape is the size of a cluster.
type shape struct{ nodes, pools int }

// Suites returns the suites and adds their flags.
func Suites(flags *flag.FlagSet) []report.Suite {
	peerPath := flags.String("stock-numa-operator", "", "Path of the stock numaresources-operator, to measure beside ours.")
	return []report.Suite{
		{Name: "numaresources-operator", Peer: "Stock", Run: func(ctx context.Context, run *report.Run) error {
			size := shape{nodes: run.Sized(500), pools: 4}
			return compare(ctx, run, *peerPath, size, size.nodes, "nodes")
		}},
		{Name: "numaresources-pools", Run: func(ctx context.Context, run *report.Run) error {
			size := shape{nodes: run.Sized(50), pools: run.Sized(10)}
			return compare(ctx, run, "", size, size.pools, "pools")
		}},
	}
}

func compare(ctx context.Context, run *report.Run, peerPath string, size shape, units int, unit string) error {
	ours, err := measure(ctx, size, testenv.Binary("numaresources-operator"), run.ProfileFlags("operator")...)
	if err != nil {
		return err
	}
	var stock *figures
	if peerPath != "" && !run.Alone {
		if stock, err = measure(ctx, size, peerPath); err != nil {
			return fmt.Errorf("the stock operator: %w", err)
		}
	}
	add := func(work string, factor float64, figure func(*figures) report.Figure) {
		var peer report.Figure
		if stock != nil {
			peer = figure(stock)
		}
		run.Compare(work, peer, figure(ours), factor)
	}
	add("Last exporter ready until Available, mean", 2, func(f *figures) report.Figure { return report.Seconds(f.noticed) })
	add(fmt.Sprintf("CPU for %d rollouts", rollouts), 0, func(f *figures) report.Figure { return report.Seconds(f.rolloutCPU) })
	add(fmt.Sprintf("CPU for %d pool updates", poolUpdates), 2, func(f *figures) report.Figure { return report.Seconds(f.cpu) })
	writes := report.Row{Work: "API writes for them", Ours: strconv.Itoa(ours.writes), Target: "0", Missed: ours.writes > 0, AtAnySize: true}
	if stock != nil {
		writes.Peer = strconv.Itoa(stock.writes)
	}
	run.Add(writes)
	add(fmt.Sprintf("Resident memory, %d nodes in %d pools", size.nodes, size.pools), 0, func(f *figures) report.Figure { return report.MiB(f.whole.Resident) })
	run.AddCost("Start, rollouts and pool updates", units, unit, ours.whole)
	return nil
}
