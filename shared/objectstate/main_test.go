package objectstate_test

import (
	"context"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

const manager = "test-operator"

var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	testenv.Main(m, testenv.Options{}, func(started *testenv.Cluster) error {
		cluster = started
		return nil
	})
}

func ourLabels() map[string]string { return map[string]string{"app": "ours"} }

// fixture is an Applier as an operator sets it up: its cache holds only labelled objects, without managedFields.
type fixture struct {
	*WithT
	*objectstate.Applier
	ctx       context.Context
	config    objectstate.Config
	proxy     *faultproxy.Proxy
	namespace string
	// other is another program.
	other client.Client
}

func newFixture(t testing.TB) *fixture {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	f := &fixture{WithT: NewWithT(t), ctx: log.IntoContext(t.Context(), logr.Discard()), namespace: cluster.NewNamespace(t), other: client.WithFieldOwner(cluster.Client, "other")}
	var err error
	f.proxy, err = faultproxy.Start(cluster.Config)
	f.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(f.proxy.Close)

	informers, err := cache.New(f.proxy.Config(), cache.Options{
		DefaultNamespaces:    map[string]cache.Config{f.namespace: {}},
		DefaultLabelSelector: labels.SelectorFromSet(ourLabels()),
		DefaultTransform:     cache.TransformStripManagedFields(),
	})
	f.Expect(err).NotTo(HaveOccurred())
	go func() { _ = informers.Start(f.ctx) }()
	f.Expect(informers.WaitForCacheSync(f.ctx)).To(BeTrue())
	live, err := client.New(f.proxy.Config(), client.Options{})
	f.Expect(err).NotTo(HaveOccurred())
	f.config = objectstate.Config{FieldManager: manager, Client: live, Cache: informers}
	f.restart()
	return f
}

func (f *fixture) restart() { f.Applier = objectstate.New(f.config) }

func (f *fixture) apply(object client.Object, opts ...objectstate.Option) objectstate.Result {
	f.THelper()
	result, err := f.Apply(f.ctx, object, opts...)
	f.Expect(err).NotTo(HaveOccurred())
	return result
}

// requests returns what do sent, apart from discovery and the cache's own.
func (f *fixture) requests(do func()) []string {
	direct := func(r faultproxy.Request) bool { return r.Resource != "" && r.Name != "" }
	before := f.proxy.Count(direct)
	do()
	var verbs []string
	for _, request := range f.proxy.Requests(direct)[before:] {
		verbs = append(verbs, request.Verb)
	}
	return verbs
}

func stored[T client.Object](f *fixture, object T) T {
	f.THelper()
	blank, err := cluster.Client.Scheme().New(kindOf(f, object))
	f.Expect(err).NotTo(HaveOccurred())
	f.Expect(cluster.Client.Get(f.ctx, client.ObjectKeyFromObject(object), blank.(T))).To(Succeed())
	return blank.(T)
}

func kindOf(f *fixture, object client.Object) schema.GroupVersionKind {
	kind, err := cluster.Client.GroupVersionKindFor(object)
	f.Expect(err).NotTo(HaveOccurred())
	return kind
}

func edit[T client.Object](f *fixture, object T, change func(T)) {
	f.THelper()
	now := stored(f, object)
	change(now)
	f.Expect(f.other.Update(f.ctx, now)).To(Succeed())
}

// awaitCache waits until the cache has the object as it is now, or lacks it as the server's selection does.
func (f *fixture) awaitCache(object client.Object) {
	f.THelper()
	version := func(from client.Reader) string {
		read := object.DeepCopyObject().(client.Object)
		if err := from.Get(f.ctx, client.ObjectKeyFromObject(object), read); err != nil || read.GetLabels()["app"] != "ours" {
			return ""
		}
		return read.GetResourceVersion()
	}
	f.Eventually(version).WithArguments(f.config.Cache).WithPolling(time.Millisecond).Should(Equal(version(cluster.Client)))
}

func (f *fixture) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.namespace, Name: name, Labels: ourLabels()}
}

func (f *fixture) configMap(name string, data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: f.meta(name), Data: data}
}

func (f *fixture) deployment(name string, env ...corev1.EnvVar) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: f.meta(name), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: ourLabels()},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: ourLabels()},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1", Env: env}}},
		},
	}}
}

func controlledBy[T client.Object](object T, kind, name string, uid types.UID) T {
	object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: kind, Name: name, UID: uid, Controller: new(true)}})
	return object
}
