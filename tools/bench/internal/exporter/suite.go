// Package exporter measures the topology exporter on simulated kubelets, beside the stock one if that is given.
package exporter

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/numarig"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// contender is one exporter and what was measured of it.
type contender struct {
	numarig.Exporter
	name string

	meanDelay, worstDelay          time.Duration
	resident, largeResident        uint64
	scanCPU, changeCPU             time.Duration
	idleTopologyWrites, idleWrites int
}

// Suite returns the suite and adds its flags.
func Suite(flags *flag.FlagSet, peerPath *string) report.Suite {
	idle := flags.Bool("exporter-idle", true, "Count the writes of an idle exporter, which takes "+topology.LeaseRenewal.String()+".")
	return report.Suite{Name: "topology-exporter", Peer: "Stock", Run: func(ctx context.Context, table *report.Table) error {
		contenders := []*contender{{name: "ours", Exporter: numarig.OurExporter()}}
		if *peerPath != "" {
			contenders = append(contenders, &contender{name: "stock", Path: *peerPath, Stock: true})
		}
		if err := measure(ctx, contenders, *idle); err != nil {
			return err
		}
		addRows(table, contenders, *idle)
		return nil
	}}
}

func measure(ctx context.Context, contenders []*contender, idle bool) (err error) {
	started, err := numarig.Start(ctx)
	if err != nil {
		return err
	}
	rig := rig{started}
	defer func() { err = errors.Join(err, rig.Stop()) }()

	group, ctx := errgroup.WithContext(ctx)
	if idle {
		for _, who := range contenders {
			group.Go(func() error { return rig.measureIdle(ctx, who) })
		}
	}
	group.Go(func() error {
		together, togetherCtx := errgroup.WithContext(ctx)
		for _, who := range contenders {
			together.Go(func() error { return rig.measureFreshness(togetherCtx, who) })
		}
		if err := together.Wait(); err != nil {
			return err
		}
		// One at a time, and only now: a large node keeps the machine busy.
		for _, who := range contenders {
			if err := rig.measureLargeNode(ctx, who); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

func addRows(table *report.Table, contenders []*contender, idle bool) {
	ours := contenders[0]
	// row adds a figure that must be factor times better than the peer's, or no more than limit, or neither.
	row := func(work string, figure func(*contender) report.Figure, factor float64, limit *report.Figure) {
		result := report.Row{Work: work, Peer: "not run", Ours: figure(ours).Text}
		if len(contenders) > 1 {
			if limit == nil {
				table.Compare(work, figure(contenders[1]), figure(ours), factor)
				return
			}
			result.Peer = figure(contenders[1]).Text
		}
		if limit != nil {
			result.Target, result.Missed = "at most "+limit.Text, figure(ours).Value > limit.Value
		}
		table.Add(result)
	}
	row("Pod created until the topology shows it, mean", func(c *contender) report.Figure { return milliseconds(c.meanDelay) }, 10, nil)
	row("The same, worst", func(c *contender) report.Figure { return milliseconds(c.worstDelay) }, 0, new(milliseconds(time.Second)))
	row(fmt.Sprintf("Resident memory, %d pods on 2 zones", freshnessPods), func(c *contender) report.Figure { return mebibytes(c.resident) }, 2, nil)
	if idle {
		row("Idle writes a day, topology", func(c *contender) report.Figure { return count(perDay(c.idleTopologyWrites)) }, 0, new(count(0)))
		row("Idle writes a day, all", func(c *contender) report.Figure { return count(perDay(c.idleWrites)) }, 0, new(count(300)))
	}
	row("250 pods on 8 zones and 512 CPUs: CPU for a scan", func(c *contender) report.Figure { return milliseconds(c.scanCPU) }, 0, new(milliseconds(10*time.Millisecond)))
	row("The same: CPU for a scan that finds a change and writes it", func(c *contender) report.Figure { return milliseconds(c.changeCPU) }, 0, nil)
	row("The same: resident memory", func(c *contender) report.Figure { return mebibytes(c.largeResident) }, 0, nil)
}

func perDay(writes int) int { return writes * int(24*time.Hour/topology.LeaseRenewal) }

func count(n int) report.Figure { return report.Figure{Value: float64(n), Text: fmt.Sprint(n)} }

func milliseconds(d time.Duration) report.Figure {
	value := float64(d) / float64(time.Millisecond)
	return report.Figure{Value: value, Text: fmt.Sprintf("%.1f ms", value)}
}

// mebibytes has a decimal place more than report.MiB, which at these sizes would hide 5%.
func mebibytes(bytes uint64) report.Figure {
	figure := report.MiB(bytes)
	figure.Text = fmt.Sprintf("%.1f MiB", figure.Value)
	return figure
}
