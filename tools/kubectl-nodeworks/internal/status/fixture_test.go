package status_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/readonly"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/installed"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/status"
)

// fixture is a cluster of one test's own, since status reads all of it.
type fixture struct {
	*WithT
	*testenv.Cluster
	t *testing.T
}

func setup(t *testing.T, options testenv.Options) *fixture {
	t.Helper()
	t.Parallel()
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(testenv.Patience)
	g.SetDefaultEventuallyPollingInterval(4 * testenv.PollInterval) // each look starts a process
	cluster, err := testenv.Start(options)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(cluster.Stop()).To(Succeed()) })
	return &fixture{WithT: g, Cluster: cluster, t: t}
}

// plugin runs the built binary as the administrator, unless args name another --kubeconfig.
func (f *fixture) plugin(command []string, args ...string) readonly.Result {
	f.t.Helper()
	return readonly.Run(f.t, testenv.Command{Path: testenv.Binary("kubectl-nodeworks"), Args: append(append(command, "--kubeconfig="+f.Kubeconfig), args...)}, "")
}

func (f *fixture) status(args ...string) readonly.Result {
	f.t.Helper()
	return f.plugin([]string{"status"}, args...)
}

// report also checks that the exit code is the verdict's.
func (f *fixture) report(args ...string) status.Report {
	f.t.Helper()
	run := f.status(append(args, "-o", "json")...)
	var report status.Report
	f.Expect(yaml.UnmarshalStrict([]byte(run.Stdout), &report)).To(Succeed())
	codes := map[status.Verdict]int{status.Healthy: 0, status.Unhealthy: 2, status.Incomplete: 3}
	f.Expect(codes).To(HaveKeyWithValue(report.Verdict, run.Code), run.Stderr)
	return report
}

func (f *fixture) unhealthy() []status.Finding { return f.report().Unhealthy }

func (f *fixture) operator(name installed.Operator) status.Operator {
	f.t.Helper()
	var found status.Operator
	f.Expect(f.report().Operators).To(ContainElement(HaveField("Name", name), &found))
	return found
}

// finding matches one by its object, as "Kind namespace/name", its reason, and a part of its message and fix.
func finding(object, reason, message, fix string) OmegaMatcher {
	return And(
		WithTransform(func(found status.Finding) string { return found.String() }, Equal(object)),
		HaveField("Reason", reason), HaveField("Message", ContainSubstring(message)), HaveField("Fix", ContainSubstring(fix)))
}

func (f *fixture) create(objects ...client.Object) {
	f.t.Helper()
	for _, object := range objects {
		f.Expect(f.Client.Create(f.t.Context(), object)).To(Succeed())
	}
}

func (f *fixture) mergePatch(format string, args ...any) client.Patch {
	f.t.Helper()
	text, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	f.Expect(err).NotTo(HaveOccurred())
	return client.RawPatch(types.MergePatchType, text)
}

func (f *fixture) patch(object client.Object, format string, args ...any) {
	f.t.Helper()
	f.Expect(f.Client.Patch(f.t.Context(), object, f.mergePatch(format, args...))).To(Succeed())
}

func (f *fixture) patchStatus(object client.Object, format string, args ...any) {
	f.t.Helper()
	f.Expect(f.Client.Status().Patch(f.t.Context(), object, f.mergePatch(format, args...))).To(Succeed())
}

// setReady does the part of the Deployment controller and the kubelet.
func (f *fixture) setReady(namespace, name string, pods int) {
	f.t.Helper()
	deployment := deploymentNamed(namespace, name)
	f.Eventually(func() error { return f.Client.Get(f.t.Context(), client.ObjectKeyFromObject(deployment), deployment) }).Should(Succeed())
	f.patchStatus(deployment, "status: {observedGeneration: %d, replicas: %d, updatedReplicas: %[2]d, readyReplicas: %[2]d, availableReplicas: %[2]d}", deployment.Generation, pods)
}

// startOperator runs an installed operator under its own ServiceAccount.
func (f *fixture) startOperator(operator installed.Operator, env []string, args ...string) *testenv.Process {
	f.t.Helper()
	namespace, name := "nodeworks-"+string(operator), string(operator)+"-operator"
	account, err := f.ServiceAccountConfig(f.t.Context(), namespace, name)
	f.Expect(err).NotTo(HaveOccurred())
	kubeconfig, err := f.WriteKubeconfig(account, namespace)
	f.Expect(err).NotTo(HaveOccurred())
	return f.StartForTest(f.t, testenv.Command{
		Path: testenv.Binary(name), Env: env, Args: append(args, "--kubeconfig="+kubeconfig, "--metrics-bind-address=0", "--health-addr=0"),
	})
}

func namespaceNamed(name string) *corev1.Namespace {
	return &corev1.Namespace{Name: name}
}

func deploymentNamed(namespace, name string) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{Namespace: namespace, Name: name, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: name, Image: "stock"}}}},
	}}
}
