package schedulerconfig_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/schedulerconfig"
)

func TestCheckServerVersion(t *testing.T) {
	g := NewWithT(t)
	for _, supported := range []string{"v1.31.0", "v1.31.0-rc.1", "v1.31.6+4a1c2de", "v1.33.4-eks-1", "v1.38.0"} {
		g.Expect(schedulerconfig.CheckServerVersion(supported)).To(Succeed())
	}
	g.Expect(schedulerconfig.CheckServerVersion("v1.30.14+k3s1")).To(MatchError(ContainSubstring("1.30.14, and numa-scheduler needs 1.31")))
	g.Expect(schedulerconfig.CheckServerVersion("unknown")).To(MatchError(ContainSubstring("unknown")))
}

func TestValidateNamesEveryBadField(t *testing.T) {
	g := NewWithT(t)
	g.Expect((&schedulerconfig.Args{}).Validate()).To(Succeed())
	bad := schedulerconfig.Args{
		ScoringStrategy:          &schedulerconfig.ScoringStrategy{Type: "Least"},
		CacheResyncPeriodSeconds: new(int64(-1)),
		PreemptionMode:           "enabled",
	}
	g.Expect(bad.Validate()).To(MatchError(And(
		ContainSubstring("scoringStrategy.type"), ContainSubstring("cacheResyncPeriodSeconds"), ContainSubstring("preemptionMode"))))
}
