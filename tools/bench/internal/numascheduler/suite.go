// Package numascheduler measures the NUMA scheduler on simulated kubelets: beside the default
// scheduler, and beside the stock one if that is given.
package numascheduler

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/numarig"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// Suite returns the suite and adds its flags.
func Suite(flags *flag.FlagSet, stockExporter *string) report.Suite {
	stockScheduler := flags.String("stock-scheduler", "", "Path of the stock NUMA scheduler, to measure beside ours. It needs -stock-exporter.")
	fillNodes := flags.Int("numa-fill-nodes", 20, "numa-scheduler: nodes to fill, each with an exporter process; 0 skips that.")
	var rate rateOptions
	flags.IntVar(&rate.nodes, "numa-rate-nodes", 1000, "numa-scheduler: nodes on which to measure the rate of binding; 0 skips that.")
	flags.IntVar(&rate.pods, "numa-rate-pods", 2000, "numa-scheduler: pods to bind on them.")
	flags.IntVar(&rate.rounds, "numa-rate-rounds", 3, "numa-scheduler: how often each scheduler binds them. The median counts.")

	return report.Suite{Name: "numa-scheduler", Peer: "Peer", Run: func(ctx context.Context, table *report.Table) error {
		ours := contender{name: "ours", path: testenv.Binary("numa-scheduler"), exporter: numarig.OurExporter()}
		peers := []contender{{name: "the default scheduler", path: testenv.Asset("kube-scheduler"), blind: true}}
		if *stockScheduler != "" {
			if *stockExporter == "" {
				return errors.New("-stock-scheduler needs -stock-exporter")
			}
			peers = append(peers, contender{name: "stock", path: *stockScheduler, exporter: numarig.Exporter{Path: *stockExporter, Stock: true}})
		}
		if *fillNodes > 0 {
			if err := compareFilling(ctx, table, ours, peers, *fillNodes); err != nil {
				return err
			}
		}
		if rate.nodes <= 0 || rate.rounds <= 0 {
			return nil
		}
		return compareRates(ctx, table, ours, peers, rate)
	}}
}

func withRig(ctx context.Context, work func(*numarig.Rig) error) (err error) {
	rig, err := numarig.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rig.Stop()) }()
	return work(rig)
}

func nodeName(index int) string { return fmt.Sprint("node-", index) }
