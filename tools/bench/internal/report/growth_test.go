package report_test

import (
	"io"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

func TestCostThatOutgrowsTheWorkIsMissed(t *testing.T) {
	for name, tenfold := range map[string]struct {
		usage  testenv.Usage
		missed int
	}{
		"in step": {testenv.Usage{CPU: 10 * time.Second, PeakResident: 10 << 20}, 0},
		"CPU":     {testenv.Usage{CPU: 20 * time.Second, PeakResident: 10 << 20}, 1},
		"memory":  {testenv.Usage{CPU: 10 * time.Second, PeakResident: 20 << 20}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			small, large := &report.Run{Size: 1}, &report.Run{Size: 10}
			small.AddCost("work", small.Sized(5), "units", testenv.Usage{CPU: time.Second, PeakResident: 1 << 20})
			large.AddCost("work", large.Sized(5), "units", tenfold.usage)
			NewWithT(t).Expect(report.PrintGrowth(io.Discard, []*report.Run{small, large})).To(Equal(tenfold.missed))
		})
	}
}

func TestOnlySomeTargetsHoldAtOtherSizes(t *testing.T) {
	for size, missed := range map[float64]int{1: 2, 10: 1} {
		run := &report.Run{Size: size}
		run.Add(report.Row{Work: "time", Target: "1 s", Missed: true})
		run.Add(report.Row{Work: "writes", Target: "0", Missed: true, AtAnySize: true})
		NewWithT(t).Expect(run.Missed()).To(Equal(missed), "at size %g", size)
	}
}
