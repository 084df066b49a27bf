package command_test

import (
	"context"
	"sync"
	"testing"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/fleet"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

// watchOverlaps follows every pod event, and collects each moment at which a node has two
// exporters, or a scheduler that takes no Lease has company.
func (f *fixture) watchOverlaps() (overlaps func() []string) {
	events, err := cluster.Client.Watch(f.ctx, &corev1.PodList{}, client.InNamespace(f.namespace))
	f.must(err)
	var found []string
	var watching sync.WaitGroup
	watching.Go(func() {
		running := map[types.UID]*corev1.Pod{}
		for event := range events.ResultChan() {
			pod, ok := event.Object.(*corev1.Pod)
			if !ok {
				continue
			}
			delete(running, pod.UID)
			if event.Type == "DELETED" || pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
				continue
			}
			for _, other := range running {
				exporters := pod.Labels["name"] != "" && other.Labels["name"] != "" && pod.Spec.NodeName == other.Spec.NodeName
				schedulers := pod.Labels["app"] != "" && other.Spec.Containers[0].Image == stockSchedulerImage
				if exporters || schedulers {
					found = append(found, pod.Name+" beside "+other.Name)
				}
			}
			running[pod.UID] = pod
		}
	})
	return func() []string {
		events.Stop()
		watching.Wait()
		return found
	}
}

// The real controllers roll the stock workloads over to the real exporter and scheduler, which run under the rights written for them.
func TestTakeoverOfRunningWorkloads(t *testing.T) {
	f := newFixture(t)
	f.startControllers("daemonset", "deployment", "replicaset", "garbagecollector")
	defaultScheduler, err := cluster.StartScheduler()
	f.must(err)
	t.Cleanup(defaultScheduler.Kill)
	idle := podrunner.Program{Run: func(ctx context.Context, _ *podrunner.Launch) error { <-ctx.Done(); return nil }}
	nodes, err := fleet.Start(f.ctx, cluster, map[string]podrunner.Program{"/stock": idle, "/bin/numaresources-operator": idle})
	f.must(err)
	t.Cleanup(nodes.Close)
	for _, name := range []string{"one", "two"} {
		f.must(nodes.Add(f.ctx, kubelet.TwoZones(name), map[string]string{mcp.NodeRolePrefix + "worker": ""}))
	}

	overlaps := f.watchOverlaps()
	instance, scheduler := f.exporters("nodeGroups: [{poolName: worker}]"), f.scheduler("{}")
	daemonSet, deployment := stockDaemonSet(f.namespace, "worker"), stockScheduler(f.namespace)
	f.create(&corev1.ServiceAccount{ObjectMeta: named(f.namespace, "default")})
	f.createAsStock(instance, daemonSet)
	f.createAsStock(scheduler, deployment)
	await(f, daemonSet, HaveField("Status.NumberReady", BeEquivalentTo(2)))
	await(f, deployment, HaveField("Status.ReadyReplicas", BeEquivalentTo(1)))

	f.start()
	await(f, instance, available(), hasCondition("NodeTopologyUsable", "True", "", ""))
	await(f, scheduler, available(), hasCondition("NodeworksScheduler", "True", "OwnImage", ""))
	await(f, deployment, HaveField("Spec.Strategy.Type", appsv1.RollingUpdateDeploymentStrategyType))
	f.Expect(overlaps()).To(BeEmpty())

	pod := kubelet.PinnedPod("pinned", 6, kubelet.GiB)
	pod.Namespace, pod.Spec.SchedulerName = f.namespace, "topo-aware-scheduler"
	f.create(pod)
	await(f, pod, HaveField("Status.Phase", corev1.PodRunning))
	report := &nrtv1alpha2.NodeResourceTopology{ObjectMeta: named("", pod.Spec.NodeName)}
	shows := func(excluded bool) OmegaMatcher {
		return WithTransform(topology.Decode, And(
			HaveField("Kubelet.Source", topology.SourceConfigz),
			HaveField("Pods", ContainElement(And(HaveField("Name", "pinned"), HaveField("Excluded", excluded))))))
	}
	await(f, report, shows(false))
	generation := await(f, daemonSet).Generation
	f.patch(instance, "spec: {podExcludes: [{namespace: '*', name: 'pin*'}]}")
	await(f, report, shows(true))
	f.Expect(await(f, daemonSet).Generation).To(Equal(generation))
	for _, running := range nodes.Runner.Pods(f.namespace, nil) {
		if process := running.Process(running.Object.Spec.Containers[0].Name); process != nil {
			f.Expect(process.Log()).NotTo(ContainSubstring("forbidden"))
		}
	}

	f.delete(instance)
	for _, object := range []client.Object{daemonSet, f.configMap("worker"), &rbacv1.ClusterRole{ObjectMeta: named("", "rte")}, report} {
		f.Eventually(f.gone(object)).Should(BeTrue(), object.GetName())
	}
}
