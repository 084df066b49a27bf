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

// Suites returns the suites and adds their flags.
func Suites(flags *flag.FlagSet, stockExporter *string) []report.Suite {
	stockScheduler := flags.String("stock-scheduler", "", "Path of the stock NUMA scheduler, to measure beside ours. It needs -stock-exporter.")
	suite := func(name string, compare func(ctx context.Context, run *report.Run, ours contender, peers []contender) error) report.Suite {
		return report.Suite{Name: name, Peer: "Peer", Run: func(ctx context.Context, run *report.Run) error {
			ours := contender{name: "ours", path: testenv.Binary("numa-scheduler"), args: run.ProfileFlags("scheduler"), exporter: numarig.OurExporter()}
			if run.Alone {
				return compare(ctx, run, ours, nil)
			}
			peers := []contender{{name: "the default scheduler", path: testenv.Asset("kube-scheduler"), blind: true}}
			if *stockScheduler != "" {
				if *stockExporter == "" {
					return errors.New("-stock-scheduler needs -stock-exporter")
				}
				peers = append(peers, contender{name: "stock", path: *stockScheduler, exporter: numarig.Exporter{Path: *stockExporter, Stock: true}})
			}
			return compare(ctx, run, ours, peers)
		}}
	}
	return []report.Suite{suite("numa-burst", compareBursts), suite("numa-refill", compareRefills), suite("numa-rate", plain.compare), suite("numa-wide", wide.compare)}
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
