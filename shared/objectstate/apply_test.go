package objectstate_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func TestReportsCreatedChangedAndUnchanged(t *testing.T) {
	f := newFixture(t)
	desired := f.deployment("app", corev1.EnvVar{Name: "OLD", Value: "1"})
	desired.Spec.Template.Spec.NodeSelector = map[string]string{"example.com/zone": "a"}
	untouched := desired.DeepCopy()
	f.Expect(f.apply(desired).Action).To(Equal(objectstate.Created))
	f.Expect(desired).To(Equal(untouched))
	f.Expect(f.apply(desired).Action).To(Equal(objectstate.Unchanged))

	desired = f.deployment("app", corev1.EnvVar{Name: "NEW", Value: "2"})
	desired.Spec.Template.Spec.Containers[0].Image = "app:2"
	result := f.apply(desired)
	f.Expect(result.Action).To(Equal(objectstate.Changed))
	f.Expect(result.Changes).To(Equal(objectstate.Changes{
		{Path: "spec.template.spec.containers[name=app].env[name=NEW]", New: `{"name":"NEW","value":"2"}`},
		{Path: "spec.template.spec.containers[name=app].env[name=OLD]", Old: `{"name":"OLD","value":"1"}`},
		{Path: "spec.template.spec.containers[name=app].image", Old: `"app:1"`, New: `"app:2"`},
		{Path: `spec.template.spec.nodeSelector["example.com/zone"]`, Old: `"a"`},
	}))
	f.Expect(result.Object.(*appsv1.Deployment).Spec).To(Equal(stored(f, desired).Spec))
}

func TestSettledObjectsCostNoRequest(t *testing.T) {
	f := newFixture(t)
	untyped, err := objectstate.Manifest(cluster.Client.Scheme(), &corev1.ServiceAccount{ObjectMeta: f.meta("untyped")})
	f.Expect(err).NotTo(HaveOccurred())
	objects := []client.Object{
		f.deployment("app"), f.configMap("empty", nil), untyped,
		&corev1.Secret{ObjectMeta: f.meta("text"), StringData: map[string]string{"key": "value"}},
		&corev1.Service{ObjectMeta: f.meta("defaulted"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}},
		&rbacv1.ClusterRole{Name: f.namespace, Labels: ourLabels()},
	}
	for _, object := range objects {
		version := f.apply(object).Object.GetResourceVersion()
		f.awaitCache(object)
		f.Expect(f.requests(func() { f.apply(object) })).To(BeEmpty(), object.GetName())

		f.restart()
		f.Expect(f.requests(func() {
			for range 3 {
				result := f.apply(object)
				f.Expect(result.Action).To(Equal(objectstate.Unchanged))
				f.Expect(result.Object.GetResourceVersion()).To(Equal(version), object.GetName())
				f.Expect(result.Object).To(BeAssignableToTypeOf(object))
			}
		})).To(HaveExactElements("get", "patch"), object.GetName())
	}
}

func TestOthersWritesCauseNoneOfOurs(t *testing.T) {
	f := newFixture(t)
	desired := f.deployment("app")
	now := f.apply(desired).Object.(*appsv1.Deployment)

	now.Status.Replicas = 3
	f.Expect(f.other.Status().Update(f.ctx, now)).To(Succeed())
	f.awaitCache(desired)
	f.Expect(f.requests(func() {
		f.Expect(f.apply(desired).Object).To(HaveField("Status.Replicas", BeEquivalentTo(3)))
	})).To(BeEmpty())

	edit(f, desired, func(d *appsv1.Deployment) {
		d.Annotations, d.Spec.Replicas = map[string]string{"revision": "2"}, new(int32(5))
	})
	f.awaitCache(desired)
	f.Expect(f.requests(func() { f.apply(desired); f.apply(desired) })).To(HaveExactElements("get"))
}

func TestDriftIsRestoredAndOthersFieldsStay(t *testing.T) {
	f := newFixture(t)
	desired := f.deployment("app")
	desired.Spec.Template.Spec.NodeSelector = map[string]string{"pool": "a"}
	f.apply(desired)
	for name, drift := range map[string]func(*corev1.PodSpec){
		"changed value":           func(pod *corev1.PodSpec) { pod.Containers[0].Image = "theirs" },
		"removed field":           func(pod *corev1.PodSpec) { pod.NodeSelector = nil },
		"key added to atomic map": func(pod *corev1.PodSpec) { pod.NodeSelector["more"] = "x" },
	} {
		edit(f, desired, func(d *appsv1.Deployment) {
			drift(&d.Spec.Template.Spec)
			d.Spec.Template.Annotations = map[string]string{"restartedAt": name}
		})
		f.awaitCache(desired)
		f.Expect(f.apply(desired).Changes).To(HaveLen(1), name)
		template := stored(f, desired).Spec.Template
		f.Expect(template.Spec.Containers[0].Image).To(Equal("app:1"))
		f.Expect(template.Spec.NodeSelector).To(Equal(desired.Spec.Template.Spec.NodeSelector))
		f.Expect(template.Annotations).To(HaveKeyWithValue("restartedAt", name))
	}
}

func TestDriftByAnotherProcessOfOurNameIsRestored(t *testing.T) {
	f := newFixture(t)
	desired := f.configMap("config", map[string]string{"key": "ours"})
	f.apply(desired)
	_, err := objectstate.New(f.config).Apply(f.ctx, f.configMap("config", map[string]string{"key": "last leader's"}))
	f.Expect(err).NotTo(HaveOccurred())
	f.awaitCache(desired)
	f.Expect(f.apply(desired).Action).To(Equal(objectstate.Changed))
}

func TestStaleCacheNeverShowsAnOlderGeneration(t *testing.T) {
	f := newFixture(t)
	first, second := f.deployment("app"), f.deployment("app", corev1.EnvVar{Name: "A"})
	f.apply(first)
	f.awaitCache(first)
	defer f.proxy.HoldWatches("deployments")()
	f.apply(second)
	f.apply(first)
	// The cache now has the right spec, but with the status of two rollouts ago.
	f.Expect(f.requests(func() {
		f.Expect(f.apply(first).Object.GetGeneration()).To(BeEquivalentTo(3))
	})).To(HaveExactElements("get"))
}

func TestConflictIsRetried(t *testing.T) {
	f := newFixture(t)
	desired := f.configMap("config", map[string]string{"key": "1"})
	f.apply(desired)
	f.proxy.Inject(faultproxy.On("patch", "configmaps").Nth(1), faultproxy.Before(func(context.Context) {
		edit(f, desired, func(c *corev1.ConfigMap) { c.Data["theirs"] = "x" })
	}))
	desired.Data["key"] = "2"
	f.Expect(f.apply(desired).Changes).To(Equal(objectstate.Changes{{Path: "data.key", Old: `"1"`, New: `"2"`}}))
}

func TestWriteWhoseReplyWasLostIsNotOverlooked(t *testing.T) {
	f := newFixture(t)
	first := f.configMap("config", map[string]string{"key": "1"})
	f.awaitCache(f.apply(first).Object)
	defer f.proxy.HoldWatches("configmaps")()
	f.proxy.Inject(faultproxy.On("patch", "configmaps").Nth(1), faultproxy.DropReply)
	_, err := f.Apply(f.ctx, f.configMap("config", map[string]string{"key": "2"}))
	f.Expect(err).To(MatchError(ContainSubstring("applying ConfigMap " + f.namespace + "/config")))
	f.Expect(f.apply(first).Action).To(Equal(objectstate.Changed))
}

func TestCreateOnlyFieldIsLeftToItsRotator(t *testing.T) {
	f := newFixture(t)
	token := objectstate.CreateOnly(objectstate.Path{"data", "token"})
	secret := func(token, release string) *corev1.Secret {
		return &corev1.Secret{ObjectMeta: f.meta("token"), StringData: map[string]string{"token": token, "release": release}}
	}
	data := func() map[string][]byte { return stored(f, secret("", "")).Data }
	f.apply(secret("first", "1"), token)
	f.awaitCache(secret("", ""))
	f.Expect(f.requests(func() { f.apply(secret("second", "1"), token) })).To(BeEmpty())
	f.apply(secret("third", "2"), token)
	f.Expect(data()).To(Equal(map[string][]byte{"token": []byte("first"), "release": []byte("2")}))

	// A rotation that lands between our read and our write must survive too.
	rotate := func(value string, opts ...client.ApplyOption) error {
		return f.other.Apply(f.ctx, corev1apply.Secret("token", f.namespace).WithData(map[string][]byte{"token": []byte(value)}), opts...)
	}
	f.proxy.Inject(faultproxy.On("patch", "secrets").Nth(1), faultproxy.Before(func(context.Context) {
		f.Expect(rotate("rotated", client.ForceOwnership)).To(Succeed())
	}))
	f.apply(secret("fourth", "3"), token)
	f.Expect(data()).To(Equal(map[string][]byte{"token": []byte("rotated"), "release": []byte("3")}))
	f.Expect(rotate("again")).To(Succeed(), "we must not have claimed the field back")

	edit(f, secret("", ""), func(s *corev1.Secret) { delete(s.Data, "token") })
	f.awaitCache(secret("", ""))
	f.apply(secret("fifth", "3"), token)
	f.Expect(data()).To(HaveKeyWithValue("token", []byte("fifth")))
}

func TestDiffOnlyChangesNothing(t *testing.T) {
	f := newFixture(t)
	desired := f.deployment("app")
	f.Expect(f.apply(desired, objectstate.DiffOnly()).Action).To(Equal(objectstate.Created))
	f.Expect(f.apply(desired).Action).To(Equal(objectstate.Created))
	before := stored(f, desired)

	changed := f.deployment("app", corev1.EnvVar{Name: "A"})
	preview := f.apply(changed, objectstate.DiffOnly())
	f.Expect(preview.Action).To(Equal(objectstate.Changed))
	f.Expect(stored(f, desired)).To(Equal(before))
	f.Expect(f.apply(changed).Changes).To(Equal(preview.Changes))
}

func TestManifestHoldsOnlyWhatIsMeant(t *testing.T) {
	g := NewWithT(t)
	role := &rbacv1.Role{Name: "read-back", UID: "1", ResourceVersion: "2", CreationTimestamp: metav1.Now()}
	g.Expect(objectstate.Manifest(cluster.Client.Scheme(), role)).To(HaveField("Object", Equal(map[string]any{
		"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": map[string]any{"name": "read-back"},
	})))

	pod := &corev1.Pod{Spec: corev1.PodSpec{Volumes: []corev1.Volume{{Name: "tmp", EmptyDir: &corev1.EmptyDirVolumeSource{}}}}}
	manifest, err := objectstate.Manifest(cluster.Client.Scheme(), pod)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(manifest.Object).NotTo(HaveKey("status"))
	g.Expect(manifest.Object["spec"]).To(Equal(map[string]any{"volumes": []any{map[string]any{"name": "tmp", "emptyDir": map[string]any{}}}}))

	_, err = objectstate.Manifest(cluster.Client.Scheme(), &unstructured.Unstructured{})
	g.Expect(err).To(MatchError(ContainSubstring("finding the kind")))
}
