package controller_test

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

var withBatch = []v1alpha1.Profile{{Name: "batch"}}

func (f *fixture) scaleDownStock(off bool) {
	f.Expect(sim.ScaleDownStock(f.t.Context(), f.cluster.Client, f.namespace, off)).To(Succeed())
}

func (f *fixture) runTakeover() {
	f.optIn(spec{Mode: v1alpha1.Takeover, Profiles: withBatch})
	f.runPods(takeover)
	f.scaleDownStock(true)
	f.runPods(stock)
	f.awaitReason(v1alpha1.ReasonAsExpected)
}

func (f *fixture) expectToStay(name string) {
	f.t.Helper()
	f.Consistently(f.getter(name, &appsv1.Deployment{}), quiet).Should(Succeed())
}

func (f *fixture) expectToGo(name string) {
	f.t.Helper()
	for _, kind := range everyKind() {
		f.Eventually(f.getter(name, kind)).Should(beGone)
	}
}

func TestFault10TakeoverWaitsForHyperShiftsPodsToGo(t *testing.T) {
	f := setup(t)
	f.optIn(spec{Mode: v1alpha1.Takeover})
	f.runPods(takeover)
	f.Eventually(func() []metav1.Condition {
		return f.awaitReason(v1alpha1.ReasonWaitingForScaleDown, "debug-deployments of HostedCluster clusters/"+f.namespace).Conditions
	}).Should(ContainElements(hasCondition(v1alpha1.ConditionAvailable, true), hasCondition(v1alpha1.ConditionHandingOver, true)))

	f.scaleDownStock(true)
	f.awaitReason(v1alpha1.ReasonWaitingForScaleDown, "has yet to stop")
	f.runPods(stock)
	f.Expect(f.awaitReason(v1alpha1.ReasonAsExpected).Mode).To(Equal(v1alpha1.Takeover))

	f.scaleDownStock(false)
	f.awaitReason(v1alpha1.ReasonWaitingForScaleDown)
}

func TestSecondaryServesUntilTakeoverDoes(t *testing.T) {
	f := setup(t)
	f.runSecondary(spec{Profiles: []v1alpha1.Profile{{Name: "batch"}, {Name: "web"}}})
	template := f.deployment(secondary).Spec.Template
	f.patchSpec(`{"mode": "Takeover", "profiles": [{"name": "batch"}]}`)
	f.awaitReason(v1alpha1.ReasonWaitingForScaleDown, "nothing serves [web]")
	f.runPods(takeover)
	f.expectToStay(secondary)
	f.Expect(f.config(takeover)()).NotTo(ContainSubstring("batch"), "one name must not have two leaders")

	f.setReady(takeover, 0)
	f.Eventually(func() int32 { return f.awaitReason(v1alpha1.ReasonWaitingForScaleDown).ReadyReplicas }).Should(BeZero())
	f.scaleDownStock(true)
	f.runPods(stock)
	f.awaitReason(v1alpha1.ReasonWaitingForPods)
	f.Expect(f.deployment(secondary).Spec.Template).To(Equal(template))

	f.runPods(takeover)
	f.expectToGo(secondary)
	f.awaitReason(v1alpha1.ReasonRollingOut)
	f.Eventually(f.deployment).WithArguments(takeover).Should(HaveField("ObjectMeta.Generation", BeEquivalentTo(2)))
	f.Expect(f.config(takeover)()).To(ContainSubstring("batch"))
	f.runPods(takeover)
	f.awaitReason(v1alpha1.ReasonAsExpected)
}

func TestARefusedTakeoverIsNotAvailableOnTheSecondarysPods(t *testing.T) {
	f := setup(t)
	f.runSecondary(spec{})
	f.create(takeover, &corev1.ConfigMap{})
	f.patchSpec(`{"mode": "Takeover"}`)
	f.Expect(f.awaitReason(v1alpha1.ReasonNameTaken).Conditions).To(ContainElement(hasCondition(v1alpha1.ConditionAvailable, false)))
}

func TestFault11AChangeOfModeKeepsTheDefaultScheduler(t *testing.T) {
	f := setup(t)
	f.runTakeover()
	f.patchSpec(`{"mode": "Secondary"}`)
	f.awaitReason(v1alpha1.ReasonWaitingForHyperShift, "remove kube-scheduler from the annotation hypershift.openshift.io/debug-deployments")
	f.Expect(f.config(takeover)()).To(ContainSubstring("batch"))

	f.runPods(secondary)
	f.Eventually(f.config(takeover)).ShouldNot(ContainSubstring("batch"), "one name must not have two leaders")
	f.scaleDownStock(false)
	f.setReady(stock, 0)
	f.awaitReason(v1alpha1.ReasonWaitingForHyperShift, "has had ready pods")
	f.expectToStay(takeover)

	f.setReady(stock, 1)
	f.expectToGo(takeover)
	f.awaitReason(v1alpha1.ReasonAsExpected)
}

func TestFault11DeletionKeepsTheDefaultScheduler(t *testing.T) {
	f := setup(t)
	f.runTakeover()
	for _, kind := range everyKind() {
		f.Expect(await(f, takeover, kind).GetOwnerReferences()).To(ConsistOf(HaveField("Kind", "HostedControlPlane")))
		f.Expect(kind.GetFinalizers()).To(BeEmpty())
	}
	f.delete("tuned", &v1alpha1.HostedScheduler{})
	f.Expect(f.getter("tuned", &v1alpha1.HostedScheduler{})()).To(beGone)
	f.Eventually(f.events).Should(MatchRegexp("Warning WaitingForHyperShift .* remove kube-scheduler from the annotation"))
	f.restart()

	// It is still looked after, with the settings that it had.
	template, file := f.deployment(takeover).Spec.Template, f.config(takeover)()
	f.patch("kube-scheduler-kubeconfig", &corev1.Secret{}, `{"stringData": {"kubeconfig": "rotated"}}`)
	f.Eventually(func() corev1.PodTemplateSpec { return f.deployment(takeover).Spec.Template }).ShouldNot(Equal(template))
	f.delete(takeover, &corev1.ConfigMap{})
	f.Expect(f.config(takeover)()).To(Equal(file))

	// A crash halfway through the removal leaves nothing behind.
	heal := f.proxy.Inject(faultproxy.On("delete", "configmaps"), faultproxy.Refuse(apierrors.NewInternalError(errors.New("down"))))
	f.scaleDownStock(false)
	f.runPods(stock)
	f.Eventually(f.getter(takeover, &appsv1.Deployment{})).Should(beGone)
	f.stop()
	heal()
	f.start()
	f.expectToGo(takeover)
}

func TestFault11PodsAboutToBeStoppedDoNotCount(t *testing.T) {
	f := setup(t)
	f.patchPlane(`{"metadata": {"annotations": {"hypershift.openshift.io/debug-deployments": "router,kube-scheduler"}}}`)
	f.optIn(spec{Mode: v1alpha1.Takeover})
	f.awaitReason(v1alpha1.ReasonWaitingForScaleDown, "has yet to stop")
	f.delete("tuned", &v1alpha1.HostedScheduler{})
	f.expectToStay(takeover)
}

func TestFault11ASchedulerThatIsReadyForAMomentDoesNotCount(t *testing.T) {
	t.Parallel()
	f := newFixture(t, cluster)
	f.options.HandBackDelay = time.Hour
	f.createControlPlane()
	f.start()
	f.runTakeover()
	f.delete("tuned", &v1alpha1.HostedScheduler{})
	f.scaleDownStock(false)
	f.runPods(stock)
	f.expectToStay(takeover)

	// The wait ends with no event to prompt it.
	f.options.HandBackDelay = time.Second
	f.restart()
	f.expectToGo(takeover)
}

func TestALateWatchOfHyperShiftsSchedulerDoesNotEndATakeover(t *testing.T) {
	f := setup(t)
	f.optIn(spec{Mode: v1alpha1.Takeover})
	f.runPods(takeover)
	f.Eventually(func() int32 { return f.awaitReason(v1alpha1.ReasonWaitingForScaleDown).ReadyReplicas }).ShouldNot(BeZero())

	defer f.proxy.HoldWatches("hostedcontrolplanes")()
	defer f.proxy.HoldWatches("deployments")()
	f.scaleDownStock(true)
	f.runPods(stock)
	f.delete("tuned", &v1alpha1.HostedScheduler{})
	f.expectToStay(takeover)
}
