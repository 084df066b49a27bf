package optional_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeworks-operators/nodeworks/shared/operator/optional"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

var (
	cluster *testenv.Cluster
	groups  atomic.Int32
)

func TestMain(m *testing.M) {
	testenv.Main(m, testenv.Options{}, func(started *testenv.Cluster) error {
		cluster = started
		return nil
	})
}

// fixture is a kind Widget in an API group of its own.
type fixture struct {
	*WithT
	t          *testing.T
	group      string
	widgets    *optional.Kind
	reader     client.Reader
	proxy      *faultproxy.Proxy
	reconciled chan string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	return &fixture{WithT: NewWithT(t), t: t, group: fmt.Sprintf("test%d.example.com", groups.Add(1)), reconciled: make(chan string, 100)}
}

func (f *fixture) widget(name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": f.group + "/v1", "kind": "Widget", "metadata": map[string]any{"name": name, "labels": map[string]any{"name": name}},
	}}
}

func (f *fixture) create(object client.Object) {
	f.THelper()
	f.Eventually(func() error { return cluster.Client.Create(f.t.Context(), object) }).Should(Succeed())
}

func (f *fixture) crd(version string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		Name: "widgets." + f.group,
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: f.group, Scope: apiextensionsv1.ClusterScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Widget", Plural: "widgets"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
			}},
		},
	}
}

// start runs a controller as a user who may list and watch only the Widgets and their CRD.
func (f *fixture) start() {
	user, listWatch := metav1.ObjectMeta{Name: f.group}, []string{"list", "watch"}
	f.create(&rbacv1.ClusterRole{ObjectMeta: user, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{f.group}, Resources: []string{"widgets"}, Verbs: listWatch},
		{APIGroups: []string{apiextensionsv1.GroupName}, Resources: []string{"customresourcedefinitions"}, Verbs: listWatch, ResourceNames: []string{"widgets." + f.group}},
	}})
	f.create(&rbacv1.ClusterRoleBinding{ObjectMeta: user, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: user.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: user.Name}}})
	identity, err := cluster.UserConfig(user.Name)
	f.Expect(err).NotTo(HaveOccurred())
	f.proxy, err = faultproxy.Start(identity)
	f.Expect(err).NotTo(HaveOccurred())
	f.t.Cleanup(f.proxy.Close)

	mgr, err := manager.New(f.proxy.Config(), manager.Options{
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	f.Expect(err).NotTo(HaveOccurred())
	selector, err := labels.Parse("name!=ignored")
	f.Expect(err).NotTo(HaveOccurred())
	f.widgets, err = optional.New(mgr, f.widget(""), optional.Config{Resource: "widgets", Cache: cache.ByObject{Label: selector}})
	f.Expect(err).NotTo(HaveOccurred())
	f.reader = f.widgets.Over(cluster.Client)
	onChange := func(context.Context) []reconcile.Request {
		return []reconcile.Request{{Name: "crd changed"}}
	}
	f.Expect(builder.ControllerManagedBy(mgr).Named("test").WatchesRawSource(f.widgets.Source(&handler.EnqueueRequestForObject{}, onChange)).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			f.reconciled <- fmt.Sprintf("%s, present %t", request.Name, f.widgets.Present(ctx))
			return reconcile.Result{}, nil
		}))).To(Succeed())
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(f.t.Context()) }()
	f.t.Cleanup(func() { f.Expect(<-stopped).To(Succeed()) })
}

func (f *fixture) list() ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": f.group + "/v1", "kind": "WidgetList"}}
	err := f.reader.List(f.t.Context(), list)
	return list.Items, err
}

func TestCRDComesGoesAndComesAgain(t *testing.T) {
	f := newFixture(t)
	f.start()
	f.Expect(f.widgets.Present(t.Context())).To(BeFalse())
	f.Expect(f.reader.Get(t.Context(), client.ObjectKey{Name: "default"}, &corev1.Namespace{})).To(Succeed())
	requests := f.proxy.Count(faultproxy.Any)
	f.Consistently(f.proxy.Count, time.Second).WithArguments(faultproxy.Any).Should(BeNumerically("<=", requests+1), "an absent CRD is not polled for")
	// The controller may start later than the cache; a change before that is not one that it needs to hear of.
	f.create(f.crd("v1"))
	f.create(f.widget("first"))
	f.Eventually(f.reconciled).Should(Receive(Equal("first, present true")))

	for _, name := range []string{"second", "third"} {
		f.Expect(cluster.Client.Delete(t.Context(), f.crd("v1"))).To(Succeed())
		f.Eventually(f.reconciled).Should(Receive(Equal("crd changed, present false")))
		f.Expect(f.list()).Error().To(MatchError(meta.IsNoMatchError, "IsNoMatchError"))

		f.create(f.crd("v1"))
		f.Eventually(f.reconciled).Should(Receive(Equal("crd changed, present true")))
		f.create(f.widget("ignored"))
		f.create(f.widget(name))
		f.Eventually(f.reconciled).Should(Receive(Equal(name + ", present true")))
		f.Expect(f.list()).To(HaveLen(1))
	}
}

func TestCRDThatIsThereIsNeverReportedAbsent(t *testing.T) {
	f := newFixture(t)
	f.create(f.crd("v1"))
	f.create(f.widget("early"))
	f.start()
	f.Expect(f.reader.Get(t.Context(), client.ObjectKey{Name: "early"}, f.widget(""))).To(Succeed())
	f.Eventually(f.reconciled).Should(Receive(Equal("early, present true")))
}

func TestCRDWithoutOurVersionIsAbsent(t *testing.T) {
	f := newFixture(t)
	crd := f.crd("v2")
	f.create(crd)
	f.start()
	f.Expect(f.widgets.Present(t.Context())).To(BeFalse())

	upgraded := crd.DeepCopy()
	upgraded.Spec.Versions = append(upgraded.Spec.Versions, f.crd("v1").Spec.Versions...)
	upgraded.Spec.Versions[1].Storage = false
	f.Expect(cluster.Client.Patch(t.Context(), upgraded, client.MergeFrom(crd))).To(Succeed())
	f.Eventually(f.widgets.Present).WithArguments(t.Context()).Should(BeTrue())
}
