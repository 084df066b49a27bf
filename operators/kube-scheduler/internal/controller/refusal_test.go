package controller_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/monitoring"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
)

func TestFault06BadInputKeepsTheRunningPods(t *testing.T) {
	f := setup(t)
	f.runSecondary(spec{})
	f.expectNoWrites(func() {
		f.patchPlane(`{"spec": {"configuration": {"scheduler": {"profile": "NoScoring"}, "apiServer": {"tlsSecurityProfile":
			{"type": "Custom", "custom": {"minTLSVersion": "VersionTLS12", "ciphers": ["ECDHE-RSA-AES256-GCM-SHA384"]}}}}}}`)
		status := f.awaitReason(v1alpha1.ReasonInvalidInput, "tlsSecurityProfile", "add one")
		f.Expect(status.Conditions).To(ContainElement(hasCondition(v1alpha1.ConditionAvailable, true)))
		f.Expect(status.Profiles).To(ConsistOf(HaveField("Preset", v1alpha1.LowNodeUtilization)))

		f.patchPlane(`{"spec": {"configuration": {"apiServer": {"tlsSecurityProfile": {"custom": null}}}}}`)
		f.awaitReason(v1alpha1.ReasonInvalidInput, "needs the field custom")
		f.patchPlane(`{"spec": {"configuration": {"apiServer": null}, "tolerations": [{"key": "a", "operator": "Exists", "value": "b"}]}}`)
		f.awaitReason(v1alpha1.ReasonInvalidInput, "spec.tolerations[0].value")
	})
	f.patchPlane(`{"spec": {"tolerations": null}}`)
	f.Expect(f.awaitReason(v1alpha1.ReasonRollingOut).Profiles).To(ConsistOf(HaveField("Preset", v1alpha1.NoScoring)))
}

// It starts a cluster of its own, because CRDs come and go.
func TestFault13EachMissingInputIsAwaited(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	bare, err := testenv.Start(testenv.Options{AddToScheme: sim.Kinds})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(bare.Stop()).To(Succeed()) })
	g.Expect(bare.Install(t.Context(), "manifests/kube-scheduler")).To(Succeed())
	f := newFixture(t, bare)
	f.start()
	f.optIn(spec{})
	f.awaitReason(v1alpha1.ReasonControlPlaneMissing, f.namespace)

	f.Expect(hypershift.Install(t.Context(), bare)).To(Succeed())
	plane := hypershift.NewControlPlane(f.namespace)
	f.create(plane.Name, plane)
	f.awaitReason(v1alpha1.ReasonImageMissing, "Deployment "+f.namespace+"/kube-scheduler")

	_, deployment, err := sim.StockScheduler(plane)
	f.Expect(err).NotTo(HaveOccurred())
	f.create(stock, deployment)
	f.awaitReason(v1alpha1.ReasonKubeconfigMissing, "kube-scheduler-kubeconfig")
	f.Expect(f.proxy.Requests(objectWrites)).To(BeEmpty())

	kubeconfig, serving := credentials.Secrets(f.namespace)
	f.create(serving.Name, serving)
	f.create(kubeconfig.Name, kubeconfig)
	f.Eventually(func() string {
		return meta.FindStatusCondition(f.awaitReason(v1alpha1.ReasonRollingOut).Conditions, v1alpha1.ConditionApplied).Message
	}).Should(ContainSubstring("CRD is not installed"))
	f.runPods(secondary)
	f.awaitReason(v1alpha1.ReasonAsExpected)

	f.Expect(bare.Client.Create(t.Context(), testenv.ServiceMonitorCRD())).To(Succeed())
	await(f, secondary, &monitoring.ServiceMonitor{})
	f.delete(serving.Name, serving)
	f.Eventually(f.getter(secondary, &monitoring.ServiceMonitor{})).Should(beGone)
}

func TestFault14APauseChangesNothingAndEndsByItself(t *testing.T) {
	f := setup(t)
	f.runSecondary(spec{})
	f.expectNoWrites(func() {
		f.patchPlane(`{"spec": {"pausedUntil": "true"}}`)
		f.awaitReason(v1alpha1.ReasonPaused)
		f.patchSpec(`{"logLevel": 5}`)
		f.delete(secondary, &corev1.Service{})
		f.awaitReason(v1alpha1.ReasonPaused)
	})
	end := time.Now().Add(3 * time.Second).Truncate(time.Second)
	f.patchPlane(fmt.Sprintf(`{"spec": {"pausedUntil": %q}}`, end.Format(time.RFC3339)))
	f.Expect(await(f, secondary, &corev1.Service{}).CreationTimestamp.Time).To(BeTemporally(">=", end))
}

func TestFault14NothingIsRecreatedForAControlPlaneBeingDeleted(t *testing.T) {
	f := setup(t)
	f.runSecondary(spec{})
	f.patchPlane(`{"metadata": {"finalizers": ["hypershift.openshift.io/finalizer"]}}`)
	f.delete(f.namespace, &hyperv1.HostedControlPlane{})
	f.awaitReason(v1alpha1.ReasonControlPlaneDeleting)
	f.expectNoWrites(func() { f.delete(secondary, &appsv1.Deployment{}) })
}

func TestFault15AnothersObjectIsLeftAlone(t *testing.T) {
	f := setup(t)
	theirs := &corev1.ConfigMap{Data: map[string]string{"config.json": "theirs"}}
	f.create(secondary, theirs)
	f.create(takeover, &corev1.ConfigMap{})
	f.expectNoWrites(func() {
		f.optIn(spec{})
		f.awaitReason(v1alpha1.ReasonNameTaken, "ConfigMap", secondary)
	})
	f.Expect(f.config(secondary)()).To(Equal("theirs"))

	f.delete(secondary, theirs)
	f.awaitReason(v1alpha1.ReasonRollingOut)
	f.Expect(f.getter(takeover, &corev1.ConfigMap{})()).To(Succeed())
}

func TestAFailedWriteIsReportedAndRetried(t *testing.T) {
	f := setup(t)
	f.runSecondary(spec{})
	template := f.deployment(secondary).Spec.Template
	heal := f.proxy.Inject(faultproxy.WritesTo("configmaps"), faultproxy.Refuse(apierrors.NewInternalError(errors.New("disk full"))))
	f.patchSpec(`{"clientConnection": {"qps": 500}}`)
	f.awaitReason(v1alpha1.ReasonApplyFailed, "disk full")
	f.Expect(f.deployment(secondary).Spec.Template).To(Equal(template), "pods must not restart before their file is written")

	f.proxy.Inject(faultproxy.WritesTo("deployments").Nth(1), faultproxy.DropReply)
	heal()
	f.awaitReason(v1alpha1.ReasonRollingOut)
	f.Expect(f.config(secondary)()).To(ContainSubstring(`"qps":500`))
	f.Expect(f.deployment(secondary).Generation).To(BeEquivalentTo(2))
}

func TestWorkResumesSoonAfterAnOutageWithManyEdits(t *testing.T) {
	f := setup(t)
	f.runSecondary(spec{})
	writes := faultproxy.On("patch", "configmaps")
	heal, before := f.proxy.Inject(writes, faultproxy.Refuse(apierrors.NewInternalError(errors.New("down")))), f.proxy.Count(writes)
	qps := 100
	for ; f.proxy.Count(writes) < before+20; qps++ {
		f.patchSpec(fmt.Sprintf(`{"clientConnection": {"qps": %d}}`, qps))
		f.awaitReason(v1alpha1.ReasonApplyFailed)
	}
	time.Sleep(quiet) // until no event is left that would start a pass
	heal()
	f.Eventually(f.config(secondary)).Should(ContainSubstring(`"qps":%d`, qps-1))
}
