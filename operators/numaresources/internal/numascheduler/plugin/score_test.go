package plugin

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/admission"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/schedulerconfig"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

func TestZoneScores(t *testing.T) {
	fitting := []admission.Demand{{Resource: "cpu", Requested: 2, Free: 8}, {Resource: "memory", Requested: 3, Free: 4}}
	short := []admission.Demand{{Resource: "cpu", Requested: 9, Free: 8}, {Resource: "memory", Requested: 3, Free: 4}}
	weighted := []configv1.ResourceSpec{{Name: "cpu", Weight: 3}, {Name: "memory", Weight: -1}}
	for name, c := range map[string]struct {
		strategy *schedulerconfig.ScoringStrategy
		demands  []admission.Demand
		want     int64
	}{
		"default":            {nil, fitting, (75 + 25) / 2},
		"least, weighted":    {&schedulerconfig.ScoringStrategy{Type: schedulerconfig.LeastAllocated, Resources: weighted}, fitting, (3*75 + 25) / 4},
		"most, weighted":     {&schedulerconfig.ScoringStrategy{Type: schedulerconfig.MostAllocated, Resources: weighted}, fitting, (3*25 + 75) / 4},
		"most, one is short": {&schedulerconfig.ScoringStrategy{Type: schedulerconfig.MostAllocated}, short, (0 + 75) / 2},
		"balanced":           {&schedulerconfig.ScoringStrategy{Type: schedulerconfig.BalancedAllocation}, fitting, 87},
		"balanced, only one": {&schedulerconfig.ScoringStrategy{Type: schedulerconfig.BalancedAllocation}, fitting[:1], 100},
		"balanced, short":    {&schedulerconfig.ScoringStrategy{Type: schedulerconfig.BalancedAllocation}, short, 0},
	} {
		NewWithT(t).Expect(newScorer(c.strategy).Rate(c.demands)).To(Equal(c.want), name)
	}
}

func TestNarrowerPlacementsScoreHigher(t *testing.T) {
	g := NewWithT(t)
	first, second := topology.NewZoneSet(0), topology.NewZoneSet(1)
	g.Expect(narrowness([]admission.Placement{{CPUs: first, Memory: first}, {CPUs: second}})).To(BeEquivalentTo(100))
	g.Expect(narrowness([]admission.Placement{{CPUs: first, Devices: second}})).To(BeEquivalentTo(50))
}
