package controller_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/controller"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
)

// This cluster has no kube-controller-manager: tests set each Deployment's status themselves.
var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	options := testenv.Options{AddToScheme: sim.Kinds, CRDs: []*apiextensionsv1.CustomResourceDefinition{testenv.ServiceMonitorCRD()}}
	testenv.Main(m, options, func(started *testenv.Cluster) error {
		cluster = started
		if err := hypershift.Install(context.Background(), cluster); err != nil {
			return err
		}
		return cluster.Install(context.Background(), "manifests/kube-scheduler")
	})
}

type spec = v1alpha1.HostedSchedulerSpec

const (
	secondary, takeover, stock = hosted.SecondaryName, hosted.TakeoverName, "kube-scheduler"
	// quiet is how long a test watches for something that must not happen.
	quiet = time.Second
)

var credentials = sim.Credentials{Kubeconfig: []byte("kubeconfig"), Certificate: []byte("certificate"), Key: []byte("private-key")}

// fixture is one hosted cluster with an operator of its own, which runs under the shipped RBAC.
type fixture struct {
	*WithT
	t         *testing.T
	cluster   *testenv.Cluster
	namespace string
	proxy     *faultproxy.Proxy
	options   controller.Options
	stop      func()
}

func newFixture(t *testing.T, cluster *testenv.Cluster) *fixture {
	t.Helper()
	f := &fixture{WithT: NewWithT(t), t: t, cluster: cluster, namespace: cluster.NewNamespace(t)}
	f.options.Namespace = f.namespace
	account, err := cluster.ServiceAccountConfig(t.Context(), sim.OperatorNamespace, sim.OperatorName)
	f.Expect(err).NotTo(HaveOccurred())
	f.proxy, err = faultproxy.Start(account)
	f.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		f.proxy.Close()
		f.Expect(f.proxy.Requests(faultproxy.Forbidden)).To(BeEmpty())
	})
	return f
}

// setup gives a control plane as HyperShift leaves it, and a running operator.
func setup(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := newFixture(t, cluster)
	f.createControlPlane()
	f.start()
	return f
}

func (f *fixture) createControlPlane() {
	f.Expect(sim.CreateControlPlane(f.t.Context(), f.cluster.Client, hypershift.NewControlPlane(f.namespace), credentials)).To(Succeed())
	f.runPods(stock)
}

func (f *fixture) start() {
	mgr, err := controller.NewManager(operator.Connection{Config: f.proxy.Config()}, &operator.Flags{MetricsAddress: "0", HealthAddress: "0"}, f.options)
	f.Expect(err).NotTo(HaveOccurred())
	f.stop = testenv.RunManager(f.t, mgr)
}

func (f *fixture) restart() {
	f.stop()
	f.start()
}

// at names an object of the namespace.
func at[T client.Object](f *fixture, name string, object T) T {
	object.SetNamespace(f.namespace)
	object.SetName(name)
	return object
}

// await returns an object once it exists.
func await[T client.Object](f *fixture, name string, object T) T {
	f.t.Helper()
	f.Eventually(f.getter(name, object)).Should(Succeed())
	return object
}

func (f *fixture) getter(name string, object client.Object) func() error {
	return func() error {
		return f.cluster.Client.Get(f.t.Context(), client.ObjectKey{Namespace: f.namespace, Name: name}, object)
	}
}

var beGone = Satisfy(apierrors.IsNotFound)

func (f *fixture) create(name string, object client.Object) {
	f.t.Helper()
	f.Expect(f.cluster.Client.Create(f.t.Context(), at(f, name, object))).To(Succeed())
}

func (f *fixture) delete(name string, object client.Object) {
	f.t.Helper()
	f.Expect(f.cluster.Client.Delete(f.t.Context(), at(f, name, object))).To(Succeed())
}

func (f *fixture) patch(name string, object client.Object, merge string) {
	f.t.Helper()
	f.Expect(f.cluster.Client.Patch(f.t.Context(), at(f, name, object), client.RawPatch(types.MergePatchType, []byte(merge)))).To(Succeed())
}

func (f *fixture) patchPlane(merge string) {
	f.t.Helper()
	f.patch(f.namespace, &hyperv1.HostedControlPlane{}, merge)
}

func (f *fixture) patchSpec(merge string) {
	f.t.Helper()
	f.patch("tuned", &v1alpha1.HostedScheduler{}, `{"spec": `+merge+`}`)
}

func (f *fixture) optIn(asked spec) {
	f.create("tuned", &v1alpha1.HostedScheduler{Spec: asked})
}

func (f *fixture) deployment(name string) *appsv1.Deployment {
	f.t.Helper()
	return await(f, name, &appsv1.Deployment{})
}

func (f *fixture) config(name string) func() string {
	return func() string { return await(f, name, &corev1.ConfigMap{}).Data["config.json"] }
}

// runPods reports a Deployment as rolled out.
func (f *fixture) runPods(name string) {
	f.setReady(name, *f.deployment(name).Spec.Replicas)
}

func (f *fixture) setReady(name string, ready int32) {
	f.Eventually(func() error {
		deployment := f.deployment(name)
		replicas := *deployment.Spec.Replicas
		deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: replicas, UpdatedReplicas: replicas, ReadyReplicas: ready}
		return f.cluster.Client.Status().Update(f.t.Context(), deployment)
	}).Should(Succeed())
}

// awaitReason waits until the current spec has this reason for being ready or not, and a message with all the phrases.
func (f *fixture) awaitReason(reason string, phrases ...string) v1alpha1.HostedSchedulerStatus {
	f.t.Helper()
	return f.awaitReasonOf("tuned", reason, phrases...)
}

func (f *fixture) awaitReasonOf(name, reason string, phrases ...string) (status v1alpha1.HostedSchedulerStatus) {
	f.t.Helper()
	want := []OmegaMatcher{hasCondition(v1alpha1.ConditionReady, reason == v1alpha1.ReasonAsExpected), HaveField("Reason", reason)}
	for _, phrase := range phrases {
		want = append(want, HaveField("Message", ContainSubstring(phrase)))
	}
	f.Eventually(func(g Gomega) {
		object := await(f, name, &v1alpha1.HostedScheduler{})
		status = object.Status
		g.Expect(status.Conditions).To(ContainElement(And(append(want, HaveField("ObservedGeneration", object.Generation))...)))
	}).Should(Succeed())
	return status
}

func hasCondition(kind string, holds bool) OmegaMatcher {
	status := map[bool]metav1.ConditionStatus{true: metav1.ConditionTrue, false: metav1.ConditionFalse}[holds]
	return And(HaveField("Type", kind), HaveField("Status", status))
}

// runSecondary opts in and waits until all is settled.
func (f *fixture) runSecondary(asked spec) {
	f.optIn(asked)
	f.runPods(secondary)
	f.awaitReason(v1alpha1.ReasonAsExpected)
}

func (f *fixture) events() string { return f.cluster.Events(f.t, f.namespace) }

// objectWrites matches the operator's writes to a scheduler's objects.
var objectWrites = faultproxy.WritesTo("configmaps", "deployments", "services", "poddisruptionbudgets", "servicemonitors")

// expectNoWrites runs a step, and fails if the operator writes to a scheduler's objects meanwhile or soon after.
func (f *fixture) expectNoWrites(step func()) {
	f.t.Helper()
	before := f.proxy.Count(objectWrites)
	step()
	f.Consistently(func() []faultproxy.Request { return f.proxy.Requests(objectWrites)[before:] }, quiet).Should(BeEmpty())
}
