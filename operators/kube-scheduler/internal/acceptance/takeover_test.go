package acceptance_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

var packingTakeover = spec{Mode: v1alpha1.Takeover, Profiles: []v1alpha1.Profile{{Name: corev1.DefaultSchedulerName, Preset: v1alpha1.HighNodeUtilization}}}

// leaders returns those of the pods that say they lead.
func leaders(ctx context.Context, pods []*podrunner.Pod) []*podrunner.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *podrunner.Pod) bool {
		metrics, _ := get(ctx, pod, "/metrics") // A pod that does not answer does not schedule.
		return !strings.Contains(metrics, `leader_election_master_status{name="kube-scheduler"} 1`)
	})
}

// watchLeaders fails the test if two default schedulers ever lead at once.
func (f *fixture) watchLeaders() {
	ctx, cancel := context.WithCancel(f.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		var seen []*podrunner.Pod
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			// Pods stay on the list while they stop, which is when a second leader would show.
			for _, pod := range slices.Concat(f.pods(stock), f.pods(takeover)) {
				if !slices.Contains(seen, pod) {
					seen = append(seen, pod)
				}
			}
			// A scheduler never leads twice, so two that lead in both rounds led together.
			both := leaders(ctx, leaders(ctx, seen))
			if len(both) > 1 {
				f.t.Errorf("%s and %s lead at once", both[0].Object.Name, both[1].Object.Name)
				cancel()
			}
		}, 100*time.Millisecond)
	}()
	f.t.Cleanup(func() {
		cancel()
		<-done
	})
}

func (f *fixture) scaleDownStock(off bool) {
	f.Expect(sim.ScaleDownStock(f.t.Context(), management.Client, f.plane.Namespace, off)).To(Succeed())
}

func TestTakeoverAndBackNeverHasTwoLeaders(t *testing.T) {
	f := setup(t, hyperv1.HighlyAvailable, spec{})
	leader := func() []*podrunner.Pod { return leaders(t.Context(), slices.Concat(f.pods(stock), f.pods(takeover))) }
	f.watchLeaders()
	f.Eventually(leader).Should(HaveLen(1))
	f.awaitReason(v1alpha1.ReasonAsExpected)

	f.patch(f.tuned, `{"spec": {"mode": "Takeover", "profiles": [{"name": "default-scheduler", "preset": "HighNodeUtilization"}]}}`)
	f.Eventually(f.pods).WithArguments(takeover).Should(And(HaveLen(2), HaveEach(HaveField("Ready()", true))))
	f.awaitReason(v1alpha1.ReasonWaitingForScaleDown)
	f.Expect(f.place(corev1.DefaultSchedulerName, guestNodes)).To(beSpread, "ours only stands by")
	f.place(secondary, 1)

	f.scaleDownStock(true)
	f.awaitReason(v1alpha1.ReasonAsExpected)
	f.Eventually(leader).Should(ConsistOf(HaveField("Object.Name", HavePrefix(takeover))))
	f.Expect(f.place(corev1.DefaultSchedulerName, guestNodes)).To(bePacked)

	f.patch(f.tuned, `{"spec": {"mode": "Secondary", "profiles": null}}`)
	f.awaitReason(v1alpha1.ReasonWaitingForHyperShift)
	f.Expect(f.place(corev1.DefaultSchedulerName, guestNodes)).To(bePacked)

	f.scaleDownStock(false)
	f.awaitReason(v1alpha1.ReasonAsExpected)
	f.Eventually(leader).Should(ConsistOf(HaveField("Object.Name", HavePrefix(stock))))
	f.Expect(f.place(corev1.DefaultSchedulerName, guestNodes)).To(beSpread)
}

func TestFault11RemovingTheOperatorLeavesTheDefaultScheduler(t *testing.T) {
	f := setup(t, hyperv1.SingleReplica, packingTakeover)
	f.scaleDownStock(true)
	f.awaitReason(v1alpha1.ReasonAsExpected)
	scheduling := f.pods(takeover)[0]

	// The garbage collector has dealt with the HostedScheduler once an object that it owned is gone.
	witness := &corev1.ConfigMap{
		Namespace: f.plane.Namespace, Name: "witness", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(f.tuned, v1alpha1.GroupVersionKind)},
	}
	f.Expect(management.Client.Create(t.Context(), witness)).To(Succeed())
	f.Expect(management.Kubectl(t.Context(), "delete", "deployment", "-n", sim.OperatorNamespace, sim.OperatorName, "--cascade=foreground")).Error().NotTo(HaveOccurred())
	f.Expect(management.Kubectl(t.Context(), "delete", "-f", manifests+"/crds")).Error().NotTo(HaveOccurred())
	f.Eventually(func() error { return management.Client.Get(t.Context(), client.ObjectKeyFromObject(witness), witness) }).Should(Satisfy(apierrors.IsNotFound))
	f.Consistently(scheduling.Ready, time.Second).Should(BeTrue())
	f.Expect(f.place(corev1.DefaultSchedulerName, guestNodes)).To(bePacked)

	// A new install finishes the way back.
	f.scaleDownStock(false)
	f.Expect(management.Install(t.Context(), manifests)).To(Succeed())
	f.Eventually(scheduling.Process(stock).Done()).Should(BeClosed())
	f.Expect(f.place(corev1.DefaultSchedulerName, guestNodes)).To(beSpread)
}
