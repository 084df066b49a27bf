package controller_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func everyKind() []client.Object {
	return []client.Object{&corev1.ConfigMap{}, &appsv1.Deployment{}, &policyv1.PodDisruptionBudget{}, &corev1.Service{}, &monitoring.ServiceMonitor{}}
}

func TestAClusterThatHasNotOptedInIsLeftAlone(t *testing.T) {
	f := setup(t)
	f.Eventually(func() int { return f.proxy.Count(faultproxy.On("watch", "secrets")) }).Should(BeNumerically(">=", 2))
	f.Consistently(func() []faultproxy.Request { return f.proxy.Requests(faultproxy.Writes) }, quiet).Should(BeEmpty())
}

func TestAnEmptySpecGivesASecondaryScheduler(t *testing.T) {
	f := setup(t)
	before := f.deployment(stock)
	f.optIn(spec{})
	f.Expect(f.awaitReason(v1alpha1.ReasonRollingOut).Conditions).To(ContainElement(hasCondition(v1alpha1.ConditionAvailable, false)))
	for _, kind := range everyKind() {
		f.Expect(metav1.GetControllerOf(await(f, secondary, kind))).To(HaveField("Kind", "HostedScheduler"))
	}

	f.runPods(secondary)
	status := f.awaitReason(v1alpha1.ReasonAsExpected)
	status.Conditions = nil
	f.Expect(status).To(Equal(v1alpha1.HostedSchedulerStatus{
		ObservedGeneration: 1, Mode: v1alpha1.Secondary, Image: sim.HyperkubeImage, ReadyReplicas: 2,
		Profiles: []v1alpha1.Profile{{Name: secondary, Preset: v1alpha1.LowNodeUtilization}},
	}))
	f.Expect(f.deployment(stock)).To(Equal(before))
	f.Expect(f.cluster.Kubectl(t.Context(), "get", "hsched", "-n", f.namespace)).To(MatchRegexp(`tuned +Secondary +2 +True +AsExpected`))
	f.Eventually(f.gauge).WithArguments("nodeworks_hosted_scheduler_ready_pods").Should(ConsistOf(2.0))
	f.Eventually(f.gauge).WithArguments("nodeworks_hosted_scheduler_ready").Should(ConsistOf(1.0))

	f.delete("tuned", &v1alpha1.HostedScheduler{})
	f.Eventually(f.gauge).WithArguments("nodeworks_hosted_scheduler_ready").Should(BeEmpty())
}

// gauge returns a metric's values for this namespace.
func (f *fixture) gauge(name string) []float64 {
	families, err := metrics.Registry.Gather()
	f.Expect(err).NotTo(HaveOccurred())
	var values []float64
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == name && metric.GetLabel()[0].GetValue() == f.namespace {
				values = append(values, metric.GetGauge().GetValue())
			}
		}
	}
	return values
}

func TestFault01APolicyIsIgnoredWithAWarning(t *testing.T) {
	f := setup(t)
	f.patchPlane(`{"spec": {"configuration": {"scheduler": {"profile": "HighNodeUtilization", "policy": {"name": "old"}}}}}`)
	f.optIn(spec{})
	f.Eventually(f.events).Should(ContainSubstring("Warning InputIgnored HostedControlPlane spec.configuration.scheduler.policy"))
	f.Expect(f.awaitReason(v1alpha1.ReasonRollingOut).IgnoredInputs).To(ConsistOf(HaveField("Field", HaveSuffix("policy"))))
	f.Expect(f.deployment(secondary).Spec.Template.Spec.Containers[0].Args).NotTo(ContainElement(HavePrefix("--policy")))
	f.Expect(f.config(secondary)()).To(ContainSubstring("MostAllocated"))
}

func TestFault08EachChangeRollsOnceAndNothingElseWrites(t *testing.T) {
	f := setup(t)
	f.runSecondary(spec{Profiles: []v1alpha1.Profile{{Name: "a"}, {Name: "b"}}})
	for _, change := range []func(){
		func() { f.patchPlane(`{"spec": {"configuration": {"scheduler": {"profile": "NoScoring"}}}}`) },
		func() {
			f.patch("kube-scheduler-kubeconfig", &corev1.Secret{}, `{"stringData": {"kubeconfig": "rotated"}}`)
		},
		func() { f.patch("scheduler-server", &corev1.Secret{}, `{"stringData": {"tls.key": "rotated"}}`) },
		func() { f.patchPlane(`{"metadata": {"annotations": {"hypershift.openshift.io/restart-date": "now"}}}`) },
	} {
		before := f.deployment(secondary)
		change()
		f.awaitReason(v1alpha1.ReasonRollingOut)
		f.runPods(secondary)
		f.awaitReason(v1alpha1.ReasonAsExpected)
		after := f.deployment(secondary)
		f.Expect(after.Generation).To(Equal(before.Generation + 1))
		f.Expect(after.Spec.Template).NotTo(Equal(before.Spec.Template))
	}
	f.Expect(f.events()).NotTo(ContainSubstring("rotated"))
	f.Eventually(f.events).Should(ContainSubstring("restart-date"))

	f.expectNoWrites(func() {
		f.patch("kube-scheduler-kubeconfig", &corev1.Secret{}, `{"metadata": {"labels": {"a": "b"}}}`)
		f.patchPlane(`{"spec": {"channel": "fast"}}`)
		f.setReady(stock, 1)
	})

	template := f.deployment(secondary).Spec.Template
	f.patchSpec(`{"profiles": [{"name": "b"}, {"name": "a"}]}`)
	f.awaitReason(v1alpha1.ReasonRollingOut) // An annotation counts as a generation of a Deployment.
	f.Expect(f.deployment(secondary).Spec.Template).To(Equal(template))
}

func TestARestartAppliesEachObjectOnceAndChangesNothing(t *testing.T) {
	f := setup(t)
	f.runSecondary(spec{})
	before := f.deployment(secondary)
	f.stop()
	writes := func() int {
		return f.proxy.Count(objectWrites) + f.proxy.Count(faultproxy.WritesTo("hostedschedulers/status"))
	}
	once := writes() + len(everyKind())
	f.start()
	f.Eventually(writes).Should(Equal(once))
	f.Consistently(writes, quiet).Should(Equal(once))
	f.Expect(f.deployment(secondary)).To(Equal(before))
}

func TestDriftIsUndone(t *testing.T) {
	f := setup(t)
	f.runSecondary(spec{})
	file := f.config(secondary)()
	f.patch(secondary, &corev1.ConfigMap{}, `{"data": {"config.json": "{}"}}`)
	f.Eventually(f.config(secondary)).Should(Equal(file))
	f.patch(secondary, &appsv1.Deployment{}, `{"metadata": {"labels": null, "annotations": null}, "spec": {"replicas": 0}}`)
	f.Eventually(func() *int32 { return f.deployment(secondary).Spec.Replicas }).Should(HaveValue(BeEquivalentTo(2)))
	for _, kind := range everyKind() {
		f.delete(secondary, kind)
		await(f, secondary, kind)
	}
}

func TestAnUpgradeFollowsHyperShiftsScheduler(t *testing.T) {
	f := setup(t)
	f.runSecondary(spec{})
	upgraded := f.deployment(stock)
	upgraded.Spec.Template.Spec.Containers[0].Image = "hyperkube:next"
	f.Expect(f.cluster.Client.Update(t.Context(), upgraded)).To(Succeed())
	f.Expect(f.awaitReason(v1alpha1.ReasonRollingOut).Image).To(Equal("hyperkube:next"))

	stuck := f.deployment(secondary)
	stuck.Status.ObservedGeneration = stuck.Generation
	stuck.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse, Message: "timed out"}}
	f.Expect(f.cluster.Client.Status().Update(t.Context(), stuck)).To(Succeed())
	f.Expect(f.awaitReason(v1alpha1.ReasonRolloutFailed, "timed out").Conditions).To(ContainElement(hasCondition(v1alpha1.ConditionAvailable, true)))
}

func TestTheOldestHostedSchedulerIsServed(t *testing.T) {
	f := setup(t)
	f.runSecondary(spec{})
	f.expectNoWrites(func() {
		f.create("younger", &v1alpha1.HostedScheduler{Spec: spec{Profiles: []v1alpha1.Profile{{Name: "next"}}}})
		f.awaitReasonOf("younger", v1alpha1.ReasonDuplicate, "tuned")
	})
	f.delete("tuned", &v1alpha1.HostedScheduler{})
	f.awaitReasonOf("younger", v1alpha1.ReasonRollingOut)
	f.Expect(f.deployment(secondary).OwnerReferences).To(ConsistOf(HaveField("Name", "younger")))
}
