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
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/numarig"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

// contender is one exporter and what was measured of it.
type contender struct {
	numarig.Exporter
	name string

	meanDelay, worstDelay          time.Duration
	resident                       uint64
	scan, change                   testenv.Usage
	idleTopologyWrites, idleWrites int
}

// Suites returns the suites and adds their flags.
func Suites(flags *flag.FlagSet, peerPath *string) []report.Suite {
	idle := flags.Bool("exporter-idle", true, "Count the writes of an idle exporter, which takes "+topology.LeaseRenewal.String()+".")
	suite := func(name string, work func(rig, context.Context) error) report.Suite {
		return report.Suite{Name: name, Peer: "Stock", Run: func(ctx context.Context, run *report.Run) (err error) {
			r := rig{run: run, contenders: []*contender{{name: "ours", Exporter: numarig.OurExporter()}}}
			if *peerPath != "" && !run.Alone {
				r.contenders = append(r.contenders, &contender{name: "stock", Path: *peerPath, Stock: true})
			}
			if r.Rig, err = numarig.Start(ctx); err != nil {
				return err
			}
			return errors.Join(work(r, ctx), r.Stop())
		}}
	}
	return []report.Suite{
		suite("topology-exporter", func(r rig, ctx context.Context) error { return r.compareSmallNodes(ctx, *idle) }),
		suite("topology-exporter-scan", rig.compareScans),
	}
}

// compareSmallNodes measures what has one size: an exporter sees only its own node.
func (r rig) compareSmallNodes(ctx context.Context, idle bool) error {
	if r.run.Size != 1 {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, who := range r.contenders {
		group.Go(func() error { return r.measureFreshness(ctx, who) })
		if idle {
			group.Go(func() error { return r.measureIdle(ctx, who) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.addRow("Pod created until the topology shows it, mean", func(c *contender) report.Figure { return milliseconds(c.meanDelay) }, 10, nil)
	r.addRow("The same, worst", func(c *contender) report.Figure { return milliseconds(c.worstDelay) }, 0, new(milliseconds(time.Second)))
	r.addRow(fmt.Sprintf("Resident memory, %d pods on 2 zones", freshnessPods), func(c *contender) report.Figure { return mebibytes(c.resident) }, 2, nil)
	if idle {
		r.addRow("Idle writes a day, topology", func(c *contender) report.Figure { return count(perDay(c.idleTopologyWrites)) }, 0, new(count(0)))
		r.addRow("Idle writes a day, all", func(c *contender) report.Figure { return count(perDay(c.idleWrites)) }, 0, new(count(300)))
	}
	return nil
}

// compareScans takes one exporter at a time, because a large node keeps the machine busy.
func (r rig) compareScans(ctx context.Context) error {
	pods, cores := r.run.Sized(250), r.run.Sized(32)
	for _, who := range r.contenders {
		if err := r.measureLargeNode(ctx, who, pods, cores); err != nil {
			return err
		}
	}
	r.addRow(fmt.Sprintf("%d pods on %d zones and %d CPUs: CPU for a scan", pods, largeZones, 2*largeZones*cores),
		func(c *contender) report.Figure { return milliseconds(c.scan.CPU) }, 0, new(milliseconds(10*time.Millisecond)))
	r.addRow("The same: CPU for a scan that finds a change and writes it", func(c *contender) report.Figure { return milliseconds(c.change.CPU) }, 0, nil)
	r.addRow("The same: resident memory", func(c *contender) report.Figure { return mebibytes(c.resident) }, 0, nil)
	r.run.AddCost("A scan", pods, "pods", r.contenders[0].scan)
	r.run.AddCost("A scan and a write", pods, "pods", r.contenders[0].change)
	return nil
}

// addRow adds a figure that must be factor times better than the peer's, or no more than limit, or neither.
func (r rig) addRow(work string, figure func(*contender) report.Figure, factor float64, limit *report.Figure) {
	var peer report.Figure
	if len(r.contenders) > 1 {
		peer = figure(r.contenders[1])
	}
	ours := figure(r.contenders[0])
	if limit == nil {
		r.run.Compare(work, peer, ours, factor)
		return
	}
	r.run.Add(report.Row{Work: work, Peer: peer.Text, Ours: ours.Text, Target: "at most " + limit.Text, Missed: ours.Value > limit.Value})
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
