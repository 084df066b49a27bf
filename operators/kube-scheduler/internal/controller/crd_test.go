package controller_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
)

// mostly draws a good value most of the time, so that a whole spec is often good, or bad in one place.
func mostly[T any](t *rapid.T, good []T, bad ...T) T {
	if rapid.IntRange(0, 19).Draw(t, "odds") == 10 {
		return rapid.SampledFrom(bad).Draw(t, "bad")
	}
	return rapid.SampledFrom(good).Draw(t, "good")
}

func number(t *rapid.T, low, high int32) int32 { return mostly(t, []int32{low, high}, low-1, high+1) }

func some[T any](t *rapid.T, draw func(*rapid.T) T) []T {
	return rapid.SliceOfN(rapid.Custom(draw), 0, 2).Draw(t, "list")
}

func drawProfile(t *rapid.T) v1alpha1.Profile {
	profile := v1alpha1.Profile{
		Name:   mostly(t, []string{"a", "b.c", strings.Repeat("d", 63), "default-scheduler"}, "", "A", "a..b", strings.Repeat("d", 64)),
		Preset: mostly(t, []v1alpha1.Preset{"", v1alpha1.LowNodeUtilization, v1alpha1.HighNodeUtilization, v1alpha1.NoScoring}, "Fast"),
	}
	if rapid.Bool().Draw(t, "tuned") {
		profile.ScoringStrategy = &v1alpha1.ScoringStrategy{
			Type: mostly(t, []v1alpha1.ScoringType{"", v1alpha1.MostAllocated, v1alpha1.RequestedToCapacityRatio}, "Random"),
			Resources: some(t, func(t *rapid.T) v1alpha1.ResourceWeight {
				return v1alpha1.ResourceWeight{Name: mostly(t, []string{"cpu", "hugepages-2Mi", "nvidia.com/gpu"}, "", "gpu"), Weight: number(t, 1, 100)}
			}),
			Shape: some(t, func(t *rapid.T) v1alpha1.ShapePoint {
				return v1alpha1.ShapePoint{Utilization: number(t, 0, 100), Score: number(t, 0, 10)}
			}),
		}
	}
	return profile
}

func TestRenderAndTheAPIServerAcceptTheSameSpecs(t *testing.T) {
	t.Parallel()
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		asked := spec{
			Mode:             mostly(t, []v1alpha1.Mode{"", v1alpha1.Secondary, v1alpha1.Takeover}, "Primary"),
			Profiles:         some(t, drawProfile),
			ClientConnection: v1alpha1.ClientConnection{QPS: new(number(t, 1, 100_000)), Burst: new(number(t, 1, 200_000))},
			LogLevel:         new(number(t, 0, 10)),
			Replicas:         new(number(t, 1, 5)),
			Image:            mostly(t, []string{"", "mirror.example:5000/a_b/c-d@sha256:0f"}, "a b", strings.Repeat("a", 513)),
		}
		object := &v1alpha1.HostedScheduler{Namespace: metav1.NamespaceDefault, Name: "any", Spec: asked}
		server, offline := cluster.Client.Create(t.Context(), object, client.DryRunAll), asked.Validate()
		if apierrors.IsInvalid(server) != (offline != nil) {
			t.Fatalf("the API server says %v, but Validate says %v", server, offline)
		}
		verdicts[server == nil]++
	})
	NewWithT(t).Expect(verdicts).To(HaveLen(2), "both verdicts must have come up")
}

func TestAHostedSchedulerNeedsNoSpec(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	var bare unstructured.Unstructured
	bare.SetGroupVersionKind(v1alpha1.GroupVersionKind)
	bare.SetNamespace(metav1.NamespaceDefault)
	bare.SetName("bare")
	g.Expect(cluster.Client.Create(t.Context(), &bare, client.DryRunAll)).To(Succeed())
	g.Expect(bare.Object["spec"]).To(HaveKeyWithValue("mode", "Secondary"))
}

func TestSamplesAreValid(t *testing.T) {
	t.Parallel()
	NewWithT(t).Expect(cluster.Kubectl(t.Context(), "create", "--dry-run=server", "-f", "manifests/kube-scheduler/samples")).
		To(ContainSubstring("hostedscheduler.scheduler.nodeworks.io/"))
}

func TestSchedulerPodsMeetTheRestrictedStandard(t *testing.T) {
	f := setup(t)
	f.patch(f.namespace, &corev1.Namespace{}, `{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`)
	f.optIn(spec{})
	pod := &corev1.Pod{Spec: f.deployment(secondary).Spec.Template.Spec}
	lax := at(f, "lax", pod.DeepCopy())
	lax.Spec.SecurityContext = nil
	f.Eventually(func() error { return f.cluster.Client.Create(t.Context(), lax.DeepCopy(), client.DryRunAll) }).Should(MatchError(ContainSubstring("PodSecurity")))
	f.create("ours", pod)
}
