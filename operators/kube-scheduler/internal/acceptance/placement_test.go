package acceptance_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
)

var (
	bePacked = ConsistOf(guestNodes)
	beSpread = And(HaveLen(guestNodes), HaveEach(1))
)

func TestFault09ProfilesWorkBesideTheDefaultScheduler(t *testing.T) {
	f := setup(t, hyperv1.SingleReplica, spec{
		ClientConnection: v1alpha1.ClientConnection{QPS: new(int32(400))},
		Profiles: []v1alpha1.Profile{
			{Name: "pack", Preset: v1alpha1.HighNodeUtilization},
			{Name: "spread", Preset: v1alpha1.LowNodeUtilization},
			{Name: "quarter", Preset: v1alpha1.HighNodeUtilization, ScoringStrategy: &v1alpha1.ScoringStrategy{
				Type:      v1alpha1.RequestedToCapacityRatio,
				Resources: []v1alpha1.ResourceWeight{{Name: "cpu", Weight: 3}, {Name: "nvidia.com/gpu", Weight: 1}},
				Shape:     []v1alpha1.ShapePoint{{Utilization: 30, Score: 1}, {Utilization: 25, Score: 10}, {Utilization: 0, Score: 2}},
			}},
		},
	})
	f.awaitReason(v1alpha1.ReasonAsExpected)
	f.Expect(f.running().ClientConnection).To(And(HaveField("QPS", float32(400)), HaveField("Burst", int32(800))))
	f.Expect(f.place("pack", guestNodes)).To(bePacked)
	f.Expect(f.place(corev1.DefaultSchedulerName, guestNodes)).To(beSpread)
	f.Expect(f.place("spread", guestNodes)).To(beSpread)
	f.Expect(f.place("quarter", guestNodes)).To(ConsistOf(2, 2), "a pod is an eighth of a node")
}

func TestEveryKindOfProfileThatTheAPIAcceptsStarts(t *testing.T) {
	extremes := []v1alpha1.ResourceWeight{
		{Name: "ephemeral-storage", Weight: 1}, {Name: "hugepages-2Mi", Weight: 100}, {Name: "example.com/absent", Weight: 100},
	}
	profiles := []v1alpha1.Profile{{Name: strings.Repeat("n", 63), Preset: v1alpha1.NoScoring}}
	for _, preset := range []v1alpha1.Preset{"", v1alpha1.LowNodeUtilization, v1alpha1.HighNodeUtilization} {
		for _, strategy := range []*v1alpha1.ScoringStrategy{
			nil,
			{},
			{Resources: extremes},
			{Type: v1alpha1.LeastAllocated},
			{Type: v1alpha1.MostAllocated, Resources: extremes},
			{Type: v1alpha1.RequestedToCapacityRatio, Shape: []v1alpha1.ShapePoint{{}}},
			{Type: v1alpha1.RequestedToCapacityRatio, Resources: extremes, Shape: []v1alpha1.ShapePoint{{Utilization: 100, Score: 10}, {}}},
		} {
			profiles = append(profiles, v1alpha1.Profile{Name: fmt.Sprintf("%d.kind", len(profiles)), Preset: preset, ScoringStrategy: strategy})
		}
	}
	f := setup(t, hyperv1.SingleReplica, spec{
		Profiles: profiles, LogLevel: new(int32(0)), ClientConnection: v1alpha1.ClientConnection{QPS: new(int32(100_000)), Burst: new(int32(1))},
	})
	f.awaitReason(v1alpha1.ReasonAsExpected)
	f.Expect(f.running().Profiles).To(HaveLen(len(profiles)))
	for _, profile := range profiles {
		f.place(profile.Name, 1)
	}
}

func TestFault12ARolloutFinishesOnTwoZones(t *testing.T) {
	f := setup(t, hyperv1.HighlyAvailable, spec{})
	f.rollOut(f.plane, `{"spec": {"configuration": {"scheduler": {"profile": "HighNodeUtilization"}}}}`)
	f.Expect(f.pods(secondary)).To(ConsistOf(HaveField("Object.Spec.NodeName", "management-1"), HaveField("Object.Spec.NodeName", "management-2")))
	f.Expect(f.place(secondary, guestNodes)).To(bePacked)
}

func TestAReleaseWithoutACertificateForTheScheduler(t *testing.T) {
	f := setup(t, hyperv1.SingleReplica, spec{})
	f.awaitReason(v1alpha1.ReasonAsExpected)
	old := f.pods(secondary)
	f.Expect(management.Client.Delete(t.Context(), &corev1.Secret{Namespace: f.plane.Namespace, Name: scheduler.ServingSecretName})).To(Succeed())
	f.awaitReplacement(old)
	f.Expect(f.place(secondary, guestNodes)).To(beSpread)
}

func TestPodsThatCannotStartLeaveTheOldOnesScheduling(t *testing.T) {
	f := setup(t, hyperv1.SingleReplica, spec{})
	f.awaitReason(v1alpha1.ReasonAsExpected)
	working := f.pods(secondary)[0]
	f.patch(&corev1.Secret{Namespace: f.plane.Namespace, Name: scheduler.KubeconfigSecretName}, `{"stringData": {"kubeconfig": "garbled"}}`)
	f.Eventually(func(g Gomega) {
		g.Expect(f.pods(secondary)).To(HaveLen(2))
		g.Expect(f.pods(secondary)[1].Status().ContainerStatuses[0].RestartCount).To(BeNumerically(">", 1))
	}).Should(Succeed())
	f.Expect(working.Ready()).To(BeTrue())
	f.place(secondary, 1)
}
