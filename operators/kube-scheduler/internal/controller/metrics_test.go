package controller_test

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

func (f *fixture) samples(metric string) []string {
	return testenv.Samples(metric, strconv.Quote(f.namespace))
}

func TestWaitingBesideHyperShiftIsNoProblem(t *testing.T) {
	f := setup(t)
	f.runPods(stock)
	f.optIn(spec{Mode: v1alpha1.Takeover})
	f.runPods(takeover)
	f.awaitReason(v1alpha1.ReasonWaitingForScaleDown)
	f.Eventually(f.samples).WithArguments("nodeworks_hosted_scheduler_stock_ready_pods").Should(ConsistOf(MatchRegexp(` [1-9]$`)))
	f.Eventually(f.samples).WithArguments("nodeworks_problem").Should(BeEmpty())

	f.scaleDownStock(true)
	f.runPods(stock)
	f.Eventually(f.samples).WithArguments("nodeworks_hosted_scheduler_stock_ready_pods").Should(ConsistOf(HaveSuffix(" 0")))
}

func TestAControlPlaneThatIsGoingRaisesNoAlarm(t *testing.T) {
	f := setup(t)
	f.optIn(spec{})
	f.Eventually(f.samples).WithArguments("nodeworks_problem").Should(ConsistOf(ContainSubstring(`reason="RollingOut"`)))
	f.Eventually(f.samples).WithArguments("nodeworks_hosted_scheduler_ready_pods").Should(ConsistOf(HaveSuffix(" 0")))

	f.patchPlane(`{"metadata": {"finalizers": ["hypershift.openshift.io/finalizer"]}}`)
	f.delete(f.namespace, &hyperv1.HostedControlPlane{})
	for _, metric := range []string{"nodeworks_problem", "nodeworks_hosted_scheduler_ready_pods", "nodeworks_hosted_scheduler_stock_ready_pods"} {
		f.Eventually(f.samples).WithArguments(metric).Should(BeEmpty())
	}
}
