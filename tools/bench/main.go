// Command bench measures each operator beside the component it replaces, on a real API server.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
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
	return slices.Concat(
		machineset.Suites(),
		kubescheduler.Suites(),
		numaoperator.Suites(flags),
		exporter.Suites(flags, stockExporter),
		[]report.Suite{numascheduler.AdmissionSuite(flags)},
		numascheduler.Suites(flags, stockExporter),
		karpenter.Suites(),
		plugin.Suites(),
	)
}

func main() {
	// Not the global set, which libraries fill with flags of their own.
	flags := flag.NewFlagSet("bench [flags] [suite...]", flag.ExitOnError)
	suites, sizes := allSuites(flags), []float64{1}
	var options report.Options
	flags.Func("size", "Factors on the size of the work. Several, as in 1,10, show how the cost grows. (default 1)", func(text string) (err error) {
		sizes, err = parseSizes(text)
		return err
	})
	flags.BoolVar(&options.Alone, "alone", false, "Measure ours without its peers.")
	flags.IntVar(&options.Rounds, "rounds", 3, "How often to repeat the work of which a median is taken.")
	flags.Func("profile", "Folder for CPU profiles of our programs, for go tool pprof.", func(dir string) (err error) {
		if options.ProfileDir, err = filepath.Abs(dir); err != nil {
			return err
		}
		return os.MkdirAll(dir, 0o750)
	})
	_ = flags.Parse(os.Args[1:]) // exits on error
	klog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, suites, flags.Args(), sizes, options)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseSizes(text string) ([]float64, error) {
	const largest = 1000
	var sizes []float64
	for field := range strings.SplitSeq(text, ",") {
		size, err := strconv.ParseFloat(field, 64)
		if inRange := size > 0 && size <= largest; err != nil || !inRange {
			return nil, fmt.Errorf("%q is not a number above 0 and up to %d", field, largest)
		}
		sizes = append(sizes, size)
	}
	slices.Sort(sizes)
	return sizes, nil
}

func run(ctx context.Context, all []report.Suite, names []string, sizes []float64, options report.Options) error {
	if options.Rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	suites, err := pick.ByName(all, func(s report.Suite) string { return s.Name }, names)
	if err != nil {
		return err
	}
	total := 0
	for _, suite := range suites {
		missed, err := runSuite(ctx, suite, sizes, options)
		if err != nil {
			return fmt.Errorf("%s: %w", suite.Name, err)
		}
		total += missed
	}
	if total > 0 {
		return fmt.Errorf("targets missed: %d", total)
	}
	return nil
}

// runSuite prints what was measured even if the rest fails.
func runSuite(ctx context.Context, suite report.Suite, sizes []float64, options report.Options) (missed int, err error) {
	var runs []*report.Run
	for _, size := range sizes {
		fmt.Printf("\n=== %s at %gx (%d cores, %s/%s) ===\n", suite.Name, size, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
		run := &report.Run{Options: options, Suite: suite.Name, Size: size}
		runs = append(runs, run)
		if err = errors.Join(suite.Run(ctx, run), run.Print(os.Stdout, suite.Peer)); err != nil {
			break
		}
		missed += run.Missed()
	}
	grew, printErr := report.PrintGrowth(os.Stdout, runs)
	return missed + grew, errors.Join(err, printErr)
}
