package controller_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

// The other tests' clusters share the management cluster, and none of them is handed over.
func TestInstalledOnceItServesWhatIsHandedOverUnderTheShippedRBAC(t *testing.T) {
	t.Parallel()
	f := newFixture(t, borrowGuest(t))
	f.AWS.Change(func(aws *sim.Behaviour) { aws.Trusts = f.Guest.TrustedByAWS })
	f.toManagement = f.proxy(f.account(sim.OperatorNamespace))

	unreachable := newFixture(t, f.Guest)
	unreachable.toGuest.Inject(faultproxy.Any, faultproxy.HoldUntil(t.Context().Done()))
	f.Expect(unreachable.ScaleDownStock(t.Context(), true)).To(Succeed())
	f.startWith(controller.Options{})
	unreachable.deployment()

	ours := func() int {
		return f.toManagement.Count(faultproxy.Match(faultproxy.Writes).In(f.Namespace)) + f.toGuest.Count(faultproxy.Any)
	}
	f.Consistently(ours, quiet).Should(BeZero())
	stock := &corev1.Pod{Labels: map[string]string{"app": sim.OperatorName}, Spec: sim.NewPod("").Spec}
	f.beside().create("stock", stock)
	f.Consistently(ours, quiet).Should(BeZero())
	f.Expect(f.ScaleDownStock(t.Context(), true)).To(Succeed())
	f.Consistently(ours, quiet).Should(BeZero())

	f.beside().delete("stock", stock)
	class := f.published("default")
	f.boot("default")
	f.rollOut()
	f.awaitApproval(f.apply(sim.ClientApplication(f.launch("joining"))))
	f.Expect(f.AWS.Calls("AssumeRoleWithWebIdentity")).NotTo(BeZero())
	f.Eventually(f.counts).Should(HaveField("NodeClaims", int32(1)))

	renewed := f.proxy(f.Guest.Operator)
	kubeconfig, err := testenv.KubeconfigFor(renewed.Config(), "")
	f.Expect(err).NotTo(HaveOccurred())
	f.beside().patch("hcco-kubeconfig", &corev1.Secret{}, "data: {kubeconfig: %s}", encoded(string(kubeconfig)))
	f.Eventually(func() int { return renewed.Count(faultproxy.WritesTo("ec2nodeclasses")) }).ShouldNot(BeZero())
	f.expectRotation(class)

	// Handing back leaves everything as it is for HyperShift's operator.
	before := f.ec2("default")
	f.Expect(f.ScaleDownStock(t.Context(), false)).To(Succeed())
	f.toGuest = renewed
	f.settle()
	_, err = f.Ignition.Rotate(t.Context(), sim.TokenSecretName(class))
	f.Expect(err).NotTo(HaveOccurred())
	f.Consistently(func() string { return f.ec2("default").ResourceVersion }, quiet).Should(Equal(before.ResourceVersion))
	f.Expect(f.planeFinalizers()).To(ConsistOf(karpenter.KarpenterFinalizer))
	f.deployment()
}
