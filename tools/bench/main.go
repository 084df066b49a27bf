// Command bench measures each operator beside the component it replaces, on a real API server.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/exporter"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/karpenter"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/kubescheduler"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/machineset"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/numaoperator"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/numarig"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/numascheduler"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/plugin"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
	"github.com/nodeworks-operators/nodeworks/tools/internal/pick"
)

// allSuites lets each suite add its own flags.
func allSuites(flags *flag.FlagSet) []report.Suite {
	stockExporter := numarig.StockExporterFlag(flags)
	return []report.Suite{
		machineset.Suite(flags),
		kubescheduler.BindingSuite(flags),
		kubescheduler.FleetSuite(flags),
		numaoperator.Suite(flags),
		exporter.Suite(flags, stockExporter),
		numascheduler.AdmissionSuite(flags),
		numascheduler.Suite(flags, stockExporter),
		karpenter.Suite(flags),
		karpenter.FleetSuite(flags),
		plugin.Suite(flags),
	}
}

func main() {
	// Not the global set, which libraries fill with flags of their own.
	flags := flag.NewFlagSet("bench [flags] [suite...]", flag.ExitOnError)
	suites := allSuites(flags)
	_ = flags.Parse(os.Args[1:]) // exits on error
	klog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, suites, flags.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, all []report.Suite, names []string) error {
	suites, err := pick.ByName(all, func(s report.Suite) string { return s.Name }, names)
	if err != nil {
		return err
	}
	missed := 0
	for _, suite := range suites {
		fmt.Printf("\n=== %s (%d cores, %s/%s) ===\n", suite.Name, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
		var table report.Table
		runErr := suite.Run(ctx, &table)
		if err := errors.Join(runErr, table.Print(os.Stdout, suite.Peer)); err != nil {
			return fmt.Errorf("%s: %w", suite.Name, err)
		}
		missed += table.Missed()
	}
	if missed > 0 {
		return fmt.Errorf("targets missed: %d", missed)
	}
	return nil
}
