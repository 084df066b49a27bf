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
	writes   int
	cpu      time.Duration
	resident uint64
}

// Suite returns the suite and adds its flags.
func Suite(flags *flag.FlagSet) report.Suite {
	peerPath := flags.String("stock-numa-operator", "", "Path of the stock numaresources-operator, to measure beside ours.")
	nodes := flags.Int("numa-operator-nodes", 500, "Nodes in the cluster of the numaresources-operator suite.")
	return report.Suite{Name: "numaresources-operator", Peer: "Stock", Run: func(ctx context.Context, table *report.Table) error {
		ours, err := measure(ctx, testenv.Binary("numaresources-operator"), *nodes)
		if err != nil {
			return err
		}
		var stock figures
		if *peerPath != "" {
			if stock, err = measure(ctx, *peerPath, *nodes); err != nil {
				return fmt.Errorf("the stock operator: %w", err)
			}
		}
		add := func(work string, peer, ours report.Figure, factor float64) {
			if *peerPath == "" {
				table.Add(report.Row{Work: work, Ours: ours.Text})
			} else {
				table.Compare(work, peer, ours, factor)
			}
		}
		add("Last exporter ready until Available, mean", report.Seconds(stock.noticed), report.Seconds(ours.noticed), 2)
		add(fmt.Sprintf("CPU for %d rollouts", rollouts), report.Seconds(stock.rolloutCPU), report.Seconds(ours.rolloutCPU), 0)
		add(fmt.Sprintf("CPU for %d pool updates", poolUpdates), report.Seconds(stock.cpu), report.Seconds(ours.cpu), 2)
		writes := report.Row{Work: "API writes for them", Ours: strconv.Itoa(ours.writes), Target: "0", Missed: ours.writes > 0}
		if *peerPath != "" {
			writes.Peer = strconv.Itoa(stock.writes)
		}
		table.Add(writes)
		add(fmt.Sprintf("Resident memory, %d nodes", *nodes), report.MiB(stock.resident), report.MiB(ours.resident), 0)
		return nil
	}}
}
