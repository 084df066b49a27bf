package command_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	securityv1 "github.com/openshift/api/security/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

const (
	ownImage         = "example.com/nodeworks/numaresources:1"
	installNamespace = "nodeworks-numaresources"
)

// fixture is an emptied cluster and the operator under its shipped RBAC. No controller manager runs unless a test starts one.
type fixture struct {
	Gomega
	t   *testing.T
	ctx context.Context
	// namespace is where the operator puts new workloads.
	namespace string
	proxy     *faultproxy.Proxy
	operator  *testenv.Process
	metrics   string
	pokes     int
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{Gomega: NewWithT(t), t: t, ctx: t.Context(), namespace: cluster.NewNamespace(t)}
	f.empty()
	config, err := cluster.ServiceAccountConfig(f.ctx, installNamespace, "numaresources-operator")
	f.must(err)
	f.proxy, err = faultproxy.Start(config)
	f.must(err)
	t.Cleanup(func() {
		f.proxy.Close()
		f.Expect(f.proxy.Requests(faultproxy.Forbidden)).To(BeEmpty())
	})
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	f.Expect(err).NotTo(HaveOccurred())
}

func (f *fixture) empty() {
	owned := func(object client.Object) bool { return metav1.GetControllerOf(object) != nil }
	all := func(object client.Object) bool {
		return object.GetNamespace() != metav1.NamespaceSystem && object.GetNamespace() != installNamespace
	}
	for _, kind := range []struct {
		list client.ObjectList
		goes func(client.Object) bool
	}{
		{&numav1.NUMAResourcesOperatorList{}, all},
		{&numav1.NUMAResourcesSchedulerList{}, all},
		{&configv1.ClusterVersionList{}, all},
		{&configv1.InfrastructureList{}, all},
		{&configv1.ClusterOperatorList{}, all},
		{&configv1.APIServerList{}, all},
		{&mcfgv1.KubeletConfigList{}, all},
		{&mcfgv1.MachineConfigPoolList{}, all},
		{&mcfgv1.MachineConfigList{}, all},
		{&securityv1.SecurityContextConstraintsList{}, all},
		{&nrtv1alpha2.NodeResourceTopologyList{}, all},
		{&appsv1.DaemonSetList{}, all},
		{&appsv1.DeploymentList{}, all},
		{&appsv1.ReplicaSetList{}, all},
		{&corev1.PodList{}, all},
		{&corev1.NodeList{}, all},
		{&corev1.ConfigMapList{}, all},
		{&coordinationv1.LeaseList{}, all},
		{&rbacv1.ClusterRoleList{}, owned},
		{&rbacv1.ClusterRoleBindingList{}, owned},
	} {
		f.must(cluster.Client.List(f.ctx, kind.list))
		f.must(meta.EachListItem(kind.list, func(item runtime.Object) error {
			object := item.(client.Object)
			if !kind.goes(object) {
				return nil
			}
			if len(object.GetFinalizers()) > 0 {
				f.patch(object, `{"metadata": {"finalizers": null}}`)
			}
			return client.IgnoreNotFound(cluster.Client.Delete(f.ctx, object, client.GracePeriodSeconds(0)))
		}))
	}
}

// start starts the operator. Each setting is a flag, or a variable like NAME=value.
func (f *fixture) start(settings ...string) {
	f.t.Helper()
	kubeconfig, err := cluster.WriteKubeconfig(f.proxy.Config(), installNamespace)
	f.must(err)
	f.metrics, err = testenv.FreeAddress()
	f.must(err)
	command := operatorCommand(f, "--kubeconfig="+kubeconfig, "--leader-elect=false", "--health-addr=0", "--metrics-bind-address="+f.metrics,
		"--image-exporter="+ownImage, "--image-scheduler="+ownImage)
	command.Env = append(command.Env, "NAMESPACE="+f.namespace)
	for _, setting := range settings {
		if strings.HasPrefix(setting, "-") {
			command.Args = append(command.Args, setting)
		} else {
			command.Env = append(command.Env, setting)
		}
	}
	f.operator = cluster.StartForTest(f.t, command)
}

func operatorCommand(g Gomega, args ...string) testenv.Command {
	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	return testenv.Command{Path: self, Args: args, Env: []string{asOperator + "=1"}}
}

// metric adds up the samples whose line starts with prefix.
func (f *fixture) metric(prefix string) (sum float64, err error) {
	text, err := testenv.Get(f.ctx, "http://"+f.metrics+"/metrics", "")
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); strings.HasPrefix(line, prefix) {
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
			sum += value
		}
	}
	return sum, err
}

// settle returns once both controllers have made a whole pass that began after the call.
func (f *fixture) settle() {
	f.t.Helper()
	for _, controller := range []string{numav1.OperatorName, numav1.SchedulerName} {
		passes := func() (float64, error) {
			return f.metric(`controller_runtime_reconcile_total{controller="` + controller + `"`)
		}
		f.Eventually(passes).ShouldNot(BeZero())
		for range 2 { // The first to end may have begun earlier.
			before, err := passes()
			f.must(err)
			f.pokes++
			f.create(&corev1.Node{Name: fmt.Sprint("bystander-", f.pokes)})
			f.Eventually(passes).Should(BeNumerically(">", before))
		}
	}
}

// writes returns the operator's writes so far, without events, which are sent late.
func (f *fixture) writes() []faultproxy.Request {
	return f.proxy.Requests(func(r faultproxy.Request) bool { return faultproxy.Writes(r) && r.Resource != "events" })
}

// expectNoWrites checks that the operator answers a change with no write.
func (f *fixture) expectNoWrites(change func()) {
	f.t.Helper()
	f.settle()
	before := len(f.writes())
	change()
	f.settle()
	f.Expect(f.writes()[before:]).To(BeEmpty())
}

func (f *fixture) create(objects ...client.Object) {
	f.t.Helper()
	for _, object := range objects {
		f.must(cluster.Client.Create(f.ctx, object))
	}
}

func (f *fixture) delete(object client.Object) {
	f.t.Helper()
	f.must(cluster.Client.Delete(f.ctx, object, client.GracePeriodSeconds(0)))
}

func (f *fixture) mergePatch(text string) client.Patch {
	patch, err := yaml.YAMLToJSON([]byte(text))
	f.must(err)
	return client.RawPatch(types.MergePatchType, patch)
}

func (f *fixture) patch(object client.Object, text string) {
	f.t.Helper()
	f.must(cluster.Client.Patch(f.ctx, object, f.mergePatch(text)))
}

func (f *fixture) patchStatus(object client.Object, text string) {
	f.t.Helper()
	f.must(cluster.Client.Status().Patch(f.ctx, object, f.mergePatch("status: "+text)))
}

// live returns a function, for Eventually, that reads object anew.
func live[T client.Object](f *fixture, object T) func() (T, error) {
	key := client.ObjectKeyFromObject(object)
	return func() (T, error) {
		// Decoding into a used object would keep the fields that have since gone.
		reflect.ValueOf(object).Elem().SetZero()
		object.SetNamespace(key.Namespace)
		object.SetName(key.Name)
		return object, cluster.Client.Get(f.ctx, key, object)
	}
}

// await waits until object exists and matches.
func await[T client.Object](f *fixture, object T, matchers ...OmegaMatcher) T {
	f.t.Helper()
	f.Eventually(live(f, object)).Should(And(matchers...))
	return object
}

// gone returns a function that reports whether the cluster lacks object.
func (f *fixture) gone(object client.Object) func() bool {
	return func() bool {
		return apierrors.IsNotFound(cluster.Client.Get(f.ctx, client.ObjectKeyFromObject(object), object))
	}
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// hasCondition matches either resource if it has the condition for its present generation.
func hasCondition(kind string, status metav1.ConditionStatus, reason, message string) OmegaMatcher {
	return WithTransform(func(object client.Object) (current []metav1.Condition) {
		switch instance := object.(type) {
		case *numav1.NUMAResourcesOperator:
			current = instance.Status.Conditions
		case *numav1.NUMAResourcesScheduler:
			current = instance.Status.Conditions
		}
		return slices.DeleteFunc(slices.Clone(current), func(c metav1.Condition) bool { return c.Type != kind || c.ObservedGeneration != object.GetGeneration() })
	}, ContainElement(And(HaveField("Status", status), HaveField("Reason", cmp.Or(reason, kind)), HaveField("Message", ContainSubstring(message)))))
}

func available() OmegaMatcher { return hasCondition("Available", "True", "", "") }

func progressing(reason, message string) OmegaMatcher {
	return And(hasCondition("Progressing", "True", reason, message), hasCondition("Available", "False", "", ""))
}

func degraded(reason, message string) OmegaMatcher {
	return And(hasCondition("Degraded", "True", reason, message), hasCondition("Available", "False", "", ""))
}

func (f *fixture) replaceSpec(object client.Object, spec string) {
	f.t.Helper()
	patch, err := yaml.YAMLToJSON([]byte("[{op: replace, path: /spec, value: " + spec + "}]"))
	f.must(err)
	f.must(cluster.Client.Patch(f.ctx, object, client.RawPatch(types.JSONPatchType, patch)))
}
