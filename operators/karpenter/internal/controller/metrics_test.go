package controller_test

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

func (f *fixture) samples(metric string, parts ...string) []string {
	return testenv.Samples(metric, append(parts, strconv.Quote(f.Namespace))...)
}

func TestMetricsShowWhatKeepsNodesFromComing(t *testing.T) {
	f := setup(t)
	f.Eventually(f.samples).WithArguments("nodeworks_problem", `condition="Available"`).ShouldNot(BeEmpty())
	f.rollOut()
	f.Eventually(f.samples).WithArguments("nodeworks_problem", `kind="ControlPlaneComponent"`).Should(BeEmpty())

	f.createClass("tuned", "{kubelet: {podPidsLimit: many}}")
	f.Eventually(f.samples).WithArguments("nodeworks_problem", `name="tuned"`).Should(ConsistOf(ContainSubstring(`reason="InvalidInput"`)))
	f.Expect(f.Guest.Kubectl(t.Context(), "delete", "openshiftec2nodeclass", "tuned", "--wait=false")).Error().To(Succeed())
	f.Eventually(f.samples).WithArguments("nodeworks_problem", `name="tuned"`).Should(BeEmpty())

	// A node that is not Karpenter's is another approver's business.
	joining := f.launch("joining")
	signing := sim.ClientApplication(joining)
	signing.Usages = append(signing.Usages, certificatesv1.UsageCertSign)
	f.apply(signing)
	f.apply(sim.ClientApplication(f.AWS.Launch()))
	f.awaitApproval(f.apply(sim.ClientApplication(joining)))
	f.Eventually(f.samples).WithArguments("nodeworks_karpenter_pending_csrs").Should(ConsistOf(HaveSuffix(" 2")))
	f.Eventually(f.samples).WithArguments("nodeworks_karpenter_blocked_csrs").Should(ConsistOf(HaveSuffix(" 1")))
}

// It does not run in parallel, because its operator would serve any cluster that another test hands over.
func TestAClusterThatIsHandedOverWithoutAKubeconfigShowsAsNotServed(t *testing.T) {
	f := newFixture(t, borrowGuest(t))
	f.toManagement = f.proxy(f.account(sim.OperatorNamespace))
	f.beside().delete(karpenter.GuestKubeconfigSecret, &corev1.Secret{})
	f.Expect(f.ScaleDownStock(t.Context(), true)).To(Succeed())
	f.startWith(controller.Options{})
	f.Eventually(f.samples).WithArguments("nodeworks_karpenter_serving").Should(ConsistOf(HaveSuffix(" 0")))

	f.Expect(f.ScaleDownStock(t.Context(), false)).To(Succeed())
	f.Eventually(f.samples).WithArguments("nodeworks_karpenter_serving").Should(BeEmpty())
}
