package main

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

// With 6 CPUs taken from each zone, the node's total still has room for 4. Only the plugin can turn such a pod away.
const noRoomForFour = `cannot align container "app": 4 cpu in one zone [free: node-0 2, node-1 2]`

func TestFault07NewNodesAndBrokenWatchesAreFollowed(t *testing.T) {
	r := newRig(t)
	watching, breakWatch := context.WithCancel(t.Context())
	restore := r.proxy.Inject(faultproxy.On("watch", topologies), func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			ctx, cancel := context.WithCancel(request.Context())
			defer cancel()
			context.AfterFunc(watching, cancel)
			next.ServeHTTP(w, request.WithContext(ctx))
		})
	})
	r.start()

	// The topology comes first, as nothing is held back from a node that has none.
	k := r.newKubelet()
	r.Expect(cluster.Client.Create(t.Context(), k.Topology())).To(Succeed())
	r.attach(k, publishing)
	first := r.awaitRunning(r.pod("first", 6))
	r.awaitRunning(r.pod("second", 6))
	waiting := r.pod("waiting", 4)
	r.awaitRejection(waiting, noRoomForFour)

	restore()
	breakWatch()
	r.end(first)
	r.awaitRunning(waiting)
}

func TestFault09BurstIsBoundWithoutWaitingForTheExporter(t *testing.T) {
	r := newRig(t)
	r.addNode(publishing)
	r.start()
	defer r.proxy.HoldWatches(topologies)()

	first, second, third := r.pod("first", 6), r.pod("second", 6), r.pod("third", 4)
	r.awaitRunning(first)
	r.awaitRunning(second)
	r.Expect(r.rejection(third)).To(ContainSubstring(noRoomForFour))
	r.awaitRunning(r.pod("small", 2))
}

func TestWaitingPodWakesWhenTheReportFreesAZone(t *testing.T) {
	r := newRig(t)
	k, _ := r.addNode(publishing)
	first := r.awaitRunning(r.foreignPod("first", 6, k))
	r.awaitRunning(r.foreignPod("second", 6, k))
	r.start()
	waiting := r.pod("waiting", 4)
	r.Expect(r.rejection(waiting)).To(ContainSubstring(noRoomForFour))

	// Every event of the scheduler's own is spent before the report comes.
	release := r.proxy.HoldWatches(topologies)
	r.end(first)
	r.awaitScheduler()
	r.rejection(waiting)
	release()
	r.awaitRunning(waiting)
}

func TestPodsOfOtherSchedulersCountAtOnce(t *testing.T) {
	r := newRig(t)
	k, node := r.addNode(publishing)
	r.start()
	defer node.Hold()()
	r.foreignPod("first", 6, k)
	r.foreignPod("second", 6, k)
	r.Expect(r.rejection(r.pod("ours", 4))).To(ContainSubstring(noRoomForFour))
	r.awaitBound(r.pod("small", 2))
}

func TestReservationsSurviveARestartAndANewLeader(t *testing.T) {
	r := newRig(t)
	_, node := r.addNode(publishing)
	release := node.Hold()
	defer release()

	crashing := r.start()
	first := r.pod("first", 6)
	r.awaitBound(first)
	crashing.Kill()

	leader := r.start("--leader-elect=true")
	r.launch("--leader-elect=true")
	second := r.pod("second", 6)
	r.awaitBound(second)
	r.Expect(r.rejection(r.pod("after-restart", 4))).To(ContainSubstring(noRoomForFour))

	r.Expect(leader.Stop()).To(Succeed())
	r.Expect(r.rejection(r.pod("after-failover", 4))).To(ContainSubstring(noRoomForFour))
	release()
	r.awaitRunning(first)
	r.awaitRunning(second)
}

func TestFailedBindingGivesItsZoneBack(t *testing.T) {
	r := newRig(t)
	k, _ := r.addNode(publishing)
	r.awaitRunning(r.foreignPod("first", 6, k))
	r.start()
	bindings := faultproxy.On("create", "pods/binding")
	allow := r.proxy.Inject(bindings, faultproxy.Refuse(apierrors.NewInternalError(context.Canceled)))

	// It is tried again and again, so its own reservation does not stand in its way.
	unlucky := r.pod("unlucky", 6)
	r.Eventually(func() int { return r.proxy.Count(bindings) }).Should(BeNumerically(">=", 2))
	r.end(unlucky)
	allow()
	r.awaitRunning(r.pod("next", 6))
}

func TestProfileWithoutPreFilter(t *testing.T) {
	r := newRig(t)
	r.addNode(publishing)
	r.start("--config=" + r.writeFile(`
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: `+r.name+`
  plugins:
    filter: {enabled: [{name: NodeResourceTopologyMatch}]}
    reserve: {enabled: [{name: NodeResourceTopologyMatch}]}
    score: {enabled: [{name: NodeResourceTopologyMatch}]}
`))
	defer r.proxy.HoldWatches(topologies)()
	r.awaitRunning(r.pod("first", 6))
	r.awaitRunning(r.pod("second", 6))
	r.Expect(r.rejection(r.pod("third", 4))).To(ContainSubstring(noRoomForFour))
}

func TestMixedBurstFillsNodesAndNoPodFails(t *testing.T) {
	r := newRig(t)
	for range 3 {
		r.addNode(publishing)
	}
	r.start()
	var pods []*corev1.Pod
	for i, cpus := range []int64{5, 2, 6, 3, 4, 5, 2, 3, 1} {
		pod := r.newPod(string(rune('a'+i)), cpus)
		if i%3 == 0 {
			pod.Spec.InitContainers = []corev1.Container{kubelet.PinnedContainer("init", cpus, kubelet.GiB)}
		}
		pods = append(pods, r.create(pod))
	}
	for _, pod := range pods {
		r.awaitRunning(pod)
	}
}

func TestALateWatchDoesNotHideRoomThatWouldGetAPodRefused(t *testing.T) {
	r := newRig(t)
	k, _ := r.addNode(publishing)
	r.awaitRunning(r.foreignPod("large", 6, k))
	small := r.awaitRunning(r.foreignPod("small", 2, k))
	r.start()
	// While the first zone is full, the kubelet puts both containers in the second.
	pod := r.newPod("tied", 6)
	pod.Spec.InitContainers = []corev1.Container{kubelet.PinnedContainer("init", 2, kubelet.MiB)}
	pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, labels.Set{"open": "true"})
	r.rejection(r.create(pod))

	releasePods, releaseTopologies := r.proxy.HoldWatches("pods"), r.proxy.HoldWatches(topologies)
	r.end(small)
	r.Expect(cluster.Client.Patch(t.Context(), &corev1.Node{Name: k.Name()}, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"open":"true"}}}`)))).To(Succeed())
	r.Eventually(func() (string, error) {
		err := r.refresh(pod)
		return fmt.Sprint(pod.Status), err
	}).Should(Or(ContainSubstring("has just left"), ContainSubstring("Failed")))
	releasePods()
	releaseTopologies()
	r.Expect(pod.Spec.NodeName).To(BeEmpty())
	r.awaitRejection(pod, "tied to node-0 by an init container")
}
