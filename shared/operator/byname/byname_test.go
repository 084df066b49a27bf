package byname_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeworks-operators/nodeworks/shared/operator/byname"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) {
	testenv.Main(m, testenv.Options{}, func(started *testenv.Cluster) error {
		cluster = started
		return nil
	})
}

// start runs a controller as a user who may list and watch only Secrets of the names.
func start(t *testing.T, settings byname.Config) (client.Reader, *faultproxy.Proxy, <-chan client.ObjectKey) {
	t.Helper()
	g, user := NewWithT(t), metav1.ObjectMeta{Name: cluster.NewNamespace(t)}
	g.Expect(cluster.Client.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: user, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"list", "watch"}, ResourceNames: settings.Names},
	}})).To(Succeed())
	g.Expect(cluster.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: user, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: user.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: user.Name}},
	})).To(Succeed())
	identity, err := cluster.UserConfig(user.Name)
	g.Expect(err).NotTo(HaveOccurred())
	proxy, err := faultproxy.Start(identity)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(proxy.Close)

	mgr, err := manager.New(proxy.Config(), manager.Options{
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	g.Expect(err).NotTo(HaveOccurred())
	secrets, err := byname.New(mgr, &corev1.Secret{}, settings)
	g.Expect(err).NotTo(HaveOccurred())
	reconciled := make(chan client.ObjectKey, 100)
	g.Expect(builder.ControllerManagedBy(mgr).Named("test").WatchesRawSource(secrets.Source(&handler.EnqueueRequestForObject{})).
		Complete(reconcile.Func(func(_ context.Context, request reconcile.Request) (reconcile.Result, error) {
			reconciled <- request.NamespacedName
			return reconcile.Result{}, nil
		}))).To(Succeed())
	go func() { _ = mgr.Start(t.Context()) }()
	return secrets.Over(mgr.GetAPIReader()), proxy, reconciled
}

func createSecret(t *testing.T, namespace, name string) client.ObjectKey {
	t.Helper()
	NewWithT(t).Expect(cluster.Client.Create(t.Context(), &corev1.Secret{
		Namespace: namespace, Name: name, Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: "{}"},
		StringData: map[string]string{"key": name},
	})).To(Succeed())
	return client.ObjectKey{Namespace: namespace, Name: name}
}

func TestOnlyTheNamesAreWatchedAndServed(t *testing.T) {
	g, first, second := NewWithT(t), cluster.NewNamespace(t), cluster.NewNamespace(t)
	unrelated, early := createSecret(t, first, "unrelated"), createSecret(t, first, first+"-a")
	reader, proxy, reconciled := start(t, byname.Config{Names: []string{first + "-a", first + "-b", first + "-a"}})
	g.Eventually(reconciled).Should(Receive(Equal(early)))
	createSecret(t, second, "unrelated")
	late := createSecret(t, second, first+"-b")
	var next client.ObjectKey
	g.Eventually(reconciled).Should(Receive(&next))
	g.Expect(next).To(Equal(late))

	var secret corev1.Secret
	for _, key := range []client.ObjectKey{early, late} {
		g.Expect(reader.Get(t.Context(), key, &secret)).To(Succeed())
		g.Expect(secret).To(And(HaveField("Data", HaveKeyWithValue("key", []byte(key.Name))), HaveField("ManagedFields", BeEmpty()), HaveField("Annotations", BeEmpty())))
	}
	g.Expect(cluster.Client.Delete(t.Context(), &secret)).To(Succeed())
	g.Eventually(reconciled).Should(Receive(Equal(late)))
	g.Expect(reader.Get(t.Context(), late, &secret)).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	g.Expect(proxy.Requests(faultproxy.On("get", "secrets"))).To(BeEmpty())

	// Other names and kinds go to the next reader, which here asks the server.
	g.Expect(reader.Get(t.Context(), unrelated, &secret)).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
	g.Expect(reader.Get(t.Context(), early, &corev1.ConfigMap{})).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
}

func TestNamespaceAndTransformLimitTheCache(t *testing.T) {
	g, ours := NewWithT(t), cluster.NewNamespace(t)
	createSecret(t, cluster.NewNamespace(t), "pull-secret")
	key := createSecret(t, ours, "pull-secret")
	reader, proxy, reconciled := start(t, byname.Config{Names: []string{key.Name}, Namespace: ours, Transform: func(item any) (any, error) {
		item.(*corev1.Secret).Data = nil
		return item, nil
	}})
	g.Eventually(reconciled).Should(Receive(Equal(key)))
	var secret corev1.Secret
	g.Expect(reader.Get(t.Context(), key, &secret)).To(Succeed())
	g.Expect(secret.Data).To(BeEmpty())
	g.Expect(proxy.Requests(faultproxy.On("watch", "secrets"))).To(HaveEach(HaveField("Namespace", ours)))
}
