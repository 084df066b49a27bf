package plugin

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
)

func FuzzArgs(f *testing.F) {
	f.Add("scoringStrategy: {type: MostAllocated, resources: [{name: cpu, weight: 9223372036854775807}]}\ncacheResyncPeriodSeconds: 5", uint64(1), uint64(1<<50))
	f.Add("scoringStrategy: {type: BalancedAllocation}\npreemptionMode: Enabled", uint64(0), uint64(0))
	f.Add("cacheResyncPeriodSeconds: 9223372037", uint64(2), uint64(1))
	f.Fuzz(func(t *testing.T, text string, requested, free uint64) {
		args, err := readArgs(&runtime.Unknown{Raw: []byte(text)})
		if err != nil {
			return
		}
		g := NewWithT(t)
		if seconds := args.CacheResyncPeriodSeconds; seconds != nil {
			g.Expect(int64(time.Duration(*seconds) * time.Second / time.Second)).To(Equal(*seconds))
		}
		// The scheduler fails a pod whose score is out of range.
		demands := []admission.Demand{{Resource: "cpu", Requested: int64(requested >> 1), Free: int64(free >> 1)}, {Resource: "memory", Requested: 1, Free: 3}}
		g.Expect(newScorer(args.ScoringStrategy).Rate(demands)).To(And(BeNumerically(">=", 0), BeNumerically("<=", admission.MaxScore)))
	})
}
