package acceptance_test

import (
	"context"
	"crypto/tls"
	"testing"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

type spec = v1alpha1.HostedSchedulerSpec

const secondary, takeover, stock = hosted.SecondaryName, hosted.TakeoverName, scheduler.ComponentName

// fixture is a hosted control plane of the guest, with HyperShift's scheduler running.
type fixture struct {
	*WithT
	t     *testing.T
	plane *hyperv1.HostedControlPlane
	tuned *v1alpha1.HostedScheduler
}

func setup(t *testing.T, policy hyperv1.AvailabilityPolicy, asked spec) *fixture {
	t.Helper()
	namespace := management.NewNamespace(t)
	f := &fixture{
		WithT: NewWithT(t), t: t, plane: hypershift.NewControlPlane(namespace),
		tuned: &v1alpha1.HostedScheduler{Namespace: namespace, Name: "tuned", Spec: asked},
	}
	f.plane.Spec.ControllerAvailabilityPolicy = policy
	t.Cleanup(f.tearDown)
	f.Expect(sim.CreateControlPlane(t.Context(), management.Client, f.plane, credentials)).To(Succeed())
	f.Expect(management.Client.Create(t.Context(), f.tuned)).To(Succeed())
	return f
}

// tearDown waits until every scheduler has stopped, and so has given up its Lease.
func (f *fixture) tearDown() {
	ctx, namespace := context.Background(), f.plane.Namespace
	if f.t.Failed() {
		for _, pod := range append(runner.Pods(namespace, nil), runner.Pods(sim.OperatorNamespace, nil)...) {
			f.t.Log(pod.Describe())
		}
	}
	f.Expect(management.Client.Delete(ctx, f.plane)).To(Succeed())
	f.Expect(client.IgnoreNotFound(management.Client.Delete(ctx, f.tuned))).To(Succeed())
	f.Eventually(func(g Gomega) {
		var deployments appsv1.DeploymentList
		var pods corev1.PodList
		g.Expect(management.Client.List(ctx, &deployments, client.InNamespace(namespace))).To(Succeed())
		g.Expect(management.Client.List(ctx, &pods, client.InNamespace(namespace))).To(Succeed())
		g.Expect(len(deployments.Items) + len(pods.Items)).To(BeZero())
	}).Should(Succeed())
}

func (f *fixture) patch(object client.Object, merge string) {
	f.t.Helper()
	f.Expect(management.Client.Patch(f.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(merge)))).To(Succeed())
}

func (f *fixture) awaitReason(reason string) {
	f.t.Helper()
	f.Eventually(sim.HasReason).WithArguments(f.t.Context(), management.Client, f.tuned, reason).Should(Succeed())
}

func (f *fixture) pods(deployment string) []*podrunner.Pod {
	return runner.Pods(f.plane.Namespace, map[string]string{"app": deployment})
}

// rollOut makes a change, and returns once new pods have replaced all of the Secondary's.
func (f *fixture) rollOut(object client.Object, merge string) {
	f.t.Helper()
	f.awaitReason(v1alpha1.ReasonAsExpected)
	old := f.pods(secondary)
	f.patch(object, merge)
	f.awaitReplacement(old)
}

func (f *fixture) awaitReplacement(old []*podrunner.Pod) {
	f.t.Helper()
	for _, pod := range old {
		f.Eventually(pod.Process(stock).Done()).Should(BeClosed())
	}
	f.awaitReason(v1alpha1.ReasonAsExpected)
}

func (f *fixture) place(schedulerName string, count int) map[string]int {
	f.t.Helper()
	perNode, err := guest.Place(f.t.Context(), schedulerName, count)
	f.Expect(err).NotTo(HaveOccurred())
	return perNode
}

// adminTLS is the guest administrator's, and trusts only the certificate in HyperShift's Secret.
func adminTLS() (*tls.Config, error) {
	config := rest.CopyConfig(guest.Config)
	config.CAData, config.ServerName = credentials.Certificate, scheduler.ComponentName
	return rest.TLSConfigFor(config)
}

// get asks a scheduler for one of its pages.
func get(ctx context.Context, pod *podrunner.Pod, path string) (string, error) {
	config, err := adminTLS()
	if err != nil {
		return "", err
	}
	return testenv.GetOver(ctx, config, "https://"+pod.Address(scheduler.Port)+path, "")
}
