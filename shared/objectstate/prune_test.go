package objectstate_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func (f *fixture) prune(scope objectstate.Scope, keep []client.Object, opts ...objectstate.Option) (deleted []string) {
	f.THelper()
	absent := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "NotInstalled"}}
	scope.Kinds, scope.Namespace = []client.Object{absent, &corev1.ConfigMap{}}, f.namespace
	results, err := f.Prune(f.ctx, scope, keep, opts...)
	f.Expect(err).NotTo(HaveOccurred())
	for _, result := range results {
		deleted = append(deleted, result.Ref.Name)
	}
	return deleted
}

func (f *fixture) remaining() (names []string) {
	var list corev1.ConfigMapList
	f.Expect(cluster.Client.List(f.ctx, &list, client.InNamespace(f.namespace))).To(Succeed())
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names
}

func TestPruneDeletesOnlyOursThatAreNotWanted(t *testing.T) {
	f := newFixture(t)
	owner := &corev1.Service{Name: "owner", UID: "owner"}
	wanted := controlledBy(f.configMap("wanted", nil), "Service", "owner", "owner")
	f.apply(wanted)
	f.apply(controlledBy(f.configMap("dropped", nil), "Service", "owner", "owner"))
	f.apply(controlledBy(f.configMap("siblings", nil), "Service", "sibling", "sibling"))
	f.apply(controlledBy(f.configMap("former-owners", nil), "Pod", "former", "former"))
	f.apply(f.configMap("ownerless", nil))
	users := f.configMap("users", nil)
	f.Expect(f.other.Create(f.ctx, users)).To(Succeed())
	f.awaitCache(users)
	keep := []client.Object{wanted}

	f.Expect(f.prune(objectstate.Scope{Owner: owner}, keep, objectstate.DiffOnly())).To(ConsistOf("dropped"))
	f.Expect(f.remaining()).To(ContainElement("dropped"))
	f.Expect(f.prune(objectstate.Scope{Owner: owner}, keep)).To(ConsistOf("dropped"))
	f.awaitCache(f.configMap("dropped", nil))
	f.Expect(f.requests(func() { f.prune(objectstate.Scope{Owner: owner}, keep) })).To(BeEmpty())

	fromPods := objectstate.TakeFrom(schema.GroupKind{Kind: "Pod"})
	f.Expect(f.prune(objectstate.Scope{Owner: owner}, keep, fromPods)).To(BeEmpty())
	f.Expect(f.prune(objectstate.Scope{Owner: owner, Labels: ourLabels()}, keep, fromPods)).To(ConsistOf("former-owners"))
	f.Expect(f.prune(objectstate.Scope{Labels: ourLabels()}, keep)).To(ConsistOf("ownerless"))
	f.Expect(f.remaining()).To(ConsistOf("wanted", "siblings", "users"))

	f.Expect(f.Prune(f.ctx, objectstate.Scope{Kinds: keep}, nil)).Error().To(MatchError(ContainSubstring("needs an owner or labels")))
}

func TestPruneSparesAnObjectThatChangesHands(t *testing.T) {
	f := newFixture(t)
	object := f.configMap("config", nil)
	f.apply(object)
	f.awaitCache(object)
	f.proxy.Inject(faultproxy.On("delete", "configmaps").Nth(1), faultproxy.Before(func(context.Context) {
		edit(f, object, func(c *corev1.ConfigMap) { controlledBy(c, "Pod", "new-owner", "x") })
	}))
	f.Expect(f.prune(objectstate.Scope{Labels: ourLabels()}, nil)).To(BeEmpty())
	f.Expect(f.remaining()).To(ConsistOf("config"))
}

func TestPruneKeepsAClusterScopedObjectRenderedWithANamespace(t *testing.T) {
	f := newFixture(t)
	role := &rbacv1.ClusterRole{ObjectMeta: f.meta(f.namespace)}
	role.Labels["test"] = f.namespace
	f.awaitCache(f.apply(role).Object)
	f.Expect(f.Prune(f.ctx, objectstate.Scope{Kinds: []client.Object{&rbacv1.ClusterRole{}}, Labels: role.Labels}, []client.Object{role})).To(BeEmpty())
}

func TestDeleteAsksOnceAndOnlyForOurs(t *testing.T) {
	f := newFixture(t)
	object := f.configMap("held", nil)
	object.Finalizers = []string{"example.com/slow"}
	f.apply(object)
	f.awaitCache(object)
	f.Expect(f.Delete(f.ctx, object)).To(HaveField("Action", objectstate.Deleted))
	f.awaitCache(object)
	f.Expect(f.requests(func() {
		f.Expect(f.Delete(f.ctx, object)).To(HaveField("Action", objectstate.Unchanged))
		f.Expect(f.Delete(f.ctx, f.configMap("absent", nil))).To(HaveField("Action", objectstate.Unchanged))
	})).To(BeEmpty())

	users := f.configMap("users", nil)
	f.Expect(f.other.Create(f.ctx, users)).To(Succeed())
	f.awaitCache(users)
	_, err := f.Delete(f.ctx, users)
	f.Expect(err).To(MatchError(objectstate.IsForeign, "IsForeign"))
	f.Expect(f.remaining()).To(ContainElement("users"))
}
