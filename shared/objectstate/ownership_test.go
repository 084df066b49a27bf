package objectstate_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func TestWhoseObjectItIs(t *testing.T) {
	fromPods := objectstate.TakeFrom(schema.GroupKind{Kind: "Pod"})
	for name, test := range map[string]struct {
		controller *metav1.OwnerReference
		weWroteIt  bool
		opts       []objectstate.Option
		ours       bool
	}{
		"a user's":                            {},
		"a user's, claimed":                   {opts: []objectstate.Option{objectstate.ClaimUnowned()}, ours: true},
		"an adopted manager's":                {opts: []objectstate.Option{objectstate.Adopt("other")}, ours: true},
		"ours, orphaned":                      {weWroteIt: true, ours: true},
		"our owner's":                         {controller: &metav1.OwnerReference{Kind: "Service", Name: "owner", UID: "owner"}, ours: true},
		"our owner's before it was recreated": {controller: &metav1.OwnerReference{Kind: "Service", Name: "owner", UID: "old"}, weWroteIt: true, ours: true},
		"a sibling's":                         {controller: &metav1.OwnerReference{Kind: "Service", Name: "sibling", UID: "x"}, weWroteIt: true, opts: []objectstate.Option{fromPods}},
		"another controller's":                {controller: &metav1.OwnerReference{Kind: "Pod", Name: "p", UID: "x"}, opts: []objectstate.Option{objectstate.ClaimUnowned(), objectstate.Adopt("other")}},
		"ours under a former owner":           {controller: &metav1.OwnerReference{Kind: "Pod", Name: "p", UID: "x"}, weWroteIt: true, opts: []objectstate.Option{fromPods}, ours: true},
		"not ours under a former owner":       {controller: &metav1.OwnerReference{Kind: "Pod", Name: "p", UID: "x"}, opts: []objectstate.Option{fromPods}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			existing := f.configMap("taken", map[string]string{"key": "theirs"})
			existing.Labels = nil // so our cache does not have it
			if c := test.controller; c != nil {
				controlledBy(existing, c.Kind, c.Name, c.UID)
			}
			if test.weWroteIt {
				f.apply(existing)
			} else {
				f.Expect(f.other.Create(f.ctx, existing)).To(Succeed())
			}
			before := stored(f, existing)

			desired := controlledBy(f.configMap("taken", map[string]string{"key": "ours"}), "Service", "owner", "owner")
			_, err := f.Apply(f.ctx, desired, test.opts...)
			if test.ours {
				f.Expect(err).NotTo(HaveOccurred())
				f.Expect(stored(f, desired)).To(And(HaveField("Data", desired.Data), HaveField("OwnerReferences", desired.OwnerReferences)))
				return
			}
			f.Expect(err).To(MatchError(objectstate.IsForeign, "IsForeign"))
			f.Expect(err).To(MatchError(ContainSubstring(f.namespace + "/taken")))
			f.Expect(stored(f, desired)).To(Equal(before))
		})
	}
}

func TestObjectTakenJustBeforeOurWriteIsRefused(t *testing.T) {
	f := newFixture(t)
	desired := f.configMap("created", map[string]string{"key": "ours"})
	f.proxy.Inject(faultproxy.On("patch", "configmaps").Nth(1), faultproxy.Before(func(context.Context) {
		f.Expect(f.other.Create(f.ctx, f.configMap("created", nil))).To(Succeed())
	}))
	f.Expect(f.Apply(f.ctx, desired)).Error().To(MatchError(objectstate.IsForeign, "IsForeign"))
	f.Expect(stored(f, desired).Data).To(BeEmpty())

	f.apply(f.configMap("changed", nil))
	desired.Name = "changed"
	f.proxy.Inject(faultproxy.On("patch", "configmaps").Nth(1), faultproxy.Before(func(context.Context) {
		edit(f, desired, func(c *corev1.ConfigMap) { controlledBy(c, "Pod", "thief", "x") })
	}))
	_, err := f.Apply(f.ctx, desired)
	f.Expect(err).To(MatchError(ContainSubstring("that Pod thief controls")))
	f.Expect(stored(f, desired).Data).To(BeEmpty())
}

func TestAdoptionDropsThePreviousManagersLeftovers(t *testing.T) {
	f := newFixture(t)
	previous := client.WithFieldOwner(cluster.Client, "stock")
	theirs := controlledBy(f.deployment("app", corev1.EnvVar{Name: "KEPT", Value: "1"}, corev1.EnvVar{Name: "LEFTOVER"}), "Pod", "stock", "x")
	theirs.Finalizers = []string{"example.com/stock"}
	theirs.Spec.RevisionHistoryLimit = new(int32(2))
	pod := &theirs.Spec.Template.Spec
	pod.Containers[0].LivenessProbe = &corev1.Probe{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(1)}}
	pod.Containers = append(pod.Containers, corev1.Container{Name: "sidecar", Image: "sidecar"})
	f.Expect(previous.Create(f.ctx, theirs)).To(Succeed())
	edit(f, theirs, func(d *appsv1.Deployment) { d.Labels["team"] = "blue" })
	before := stored(f, theirs)

	desired := controlledBy(f.deployment("app", corev1.EnvVar{Name: "KEPT", Value: "2"}), "Service", "owner", "owner")
	desired.Spec.Template.Spec.Containers[0].LivenessProbe = &corev1.Probe{Exec: &corev1.ExecAction{Command: []string{"true"}}}
	opts := []objectstate.Option{objectstate.Adopt("stock"), objectstate.TakeFrom(schema.GroupKind{Kind: "Pod"})}
	result := f.apply(desired, opts...)
	f.Expect(result.Changes).To(ContainElement(HaveField("Path", "spec.template.spec.containers[name=sidecar]")))

	after := stored(f, desired)
	fresh := desired.DeepCopy()
	fresh.Name = "fresh"
	f.Expect(after.Spec).To(Equal(f.apply(fresh).Object.(*appsv1.Deployment).Spec))
	f.Expect(after.UID).To(Equal(before.UID))
	f.Expect(after.Finalizers).To(BeEmpty())
	f.Expect(after.OwnerReferences).To(Equal(desired.OwnerReferences))
	f.Expect(after.Labels).To(HaveKey("team"))

	// It ran again for a while, and only added something.
	after.Spec.MinReadySeconds = 7
	f.Expect(previous.Update(f.ctx, after)).To(Succeed())
	f.awaitCache(desired)
	f.Expect(f.apply(desired, opts...).Changes).To(Equal(objectstate.Changes{{Path: "spec.minReadySeconds", Old: "7"}}))
	f.awaitCache(desired)
	f.Expect(f.requests(func() { f.apply(desired, opts...) })).To(BeEmpty())
}

func TestAdoptionIsPreviewedExactly(t *testing.T) {
	f := newFixture(t)
	theirs := f.deployment("app", corev1.EnvVar{Name: "KEPT", Value: "1"}, corev1.EnvVar{Name: "LEFTOVER"})
	theirs.Finalizers = []string{"example.com/stock"}
	theirs.Spec.RevisionHistoryLimit = new(int32(2))
	pod := &theirs.Spec.Template.Spec
	pod.Containers = append(pod.Containers, corev1.Container{Name: "sidecar", Image: "sidecar"})
	f.Expect(cluster.Client.Create(f.ctx, theirs, client.FieldOwner("stock"))).To(Succeed())
	edit(f, theirs, func(d *appsv1.Deployment) { d.Labels["team"] = "blue" })
	before := stored(f, theirs)

	desired := f.deployment("app", corev1.EnvVar{Name: "KEPT", Value: "2"})
	preview := f.apply(desired, objectstate.Adopt("stock"), objectstate.DiffOnly())
	f.Expect(stored(f, theirs)).To(Equal(before))
	f.Expect(preview.Changes).To(ContainElement(objectstate.Change{Path: "spec.revisionHistoryLimit", Old: "2", New: "10"}))
	f.Expect(preview.Changes).To(Equal(f.apply(desired, objectstate.Adopt("stock")).Changes))
}

func TestAdoptsAManagerThatAppliedAndUpdated(t *testing.T) {
	f := newFixture(t)
	f.Expect(f.other.Apply(f.ctx, corev1apply.ConfigMap("config", f.namespace).WithData(map[string]string{"applied": "1"}))).To(Succeed())
	desired := f.configMap("config", map[string]string{"ours": "1"})
	edit(f, desired, func(c *corev1.ConfigMap) { c.Data["updated"] = "1" })
	f.apply(desired, objectstate.Adopt("other"))
	f.Expect(stored(f, desired)).To(And(HaveField("Data", desired.Data), HaveField("ManagedFields", HaveLen(1))))
}
