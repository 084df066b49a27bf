package soak_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/fleet"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

const (
	pinnedNamespace = "pinned"
	numaNamespace   = "nodeworks-numaresources"
	// pinnedPool runs the pinned pods. sparePool comes and goes, and a node with no topology takes any pod.
	pinnedPool, sparePool = "pinned", "spare"
	// mostPinnedPods is about half as many again as fit, so that some always wait for room.
	mostPinnedPods = 14
	// fillerCPUs is all of a zone but the one that the exporter's request may need.
	fillerCPUs = 13
)

var (
	numaNodes = map[string]string{"numa-1": pinnedPool, "numa-2": pinnedPool, "numa-3": sparePool}
	// numaTaint keeps the other operators' pods on the plain worker.
	numaTaint       = corev1.Taint{Key: "nodeworks.io/numa", Effect: corev1.TaintEffectNoSchedule}
	numaTolerations = []corev1.Toleration{{Key: numaTaint.Key, Operator: corev1.TolerationOpExists}}
)

// numa must never bind a pod that the kubelet refuses.
type numa struct {
	exporters numav1.NUMAResourcesOperatorSpec
	scheduler numav1.NUMAResourcesSchedulerSpec
}

func newNUMA() *numa {
	return &numa{exporters: numav1.NUMAResourcesOperatorSpec{NodeGroups: []numav1.NodeGroup{nodeGroup(pinnedPool)}}}
}

func nodeGroup(pool string) numav1.NodeGroup {
	return numav1.NodeGroup{PoolName: &pool, Config: &numav1.NodeGroupConfig{Tolerations: numaTolerations}}
}

func (*numa) prepare(ctx context.Context, w *world) error {
	nodes, err := fleet.Start(ctx, w.Cluster, nil)
	if err != nil {
		return err
	}
	w.t.Cleanup(nodes.Close)
	w.AddRunner(nodes.Runner)
	errs := []error{create(ctx, w.Client, &corev1.Namespace{Name: pinnedNamespace})}
	for name, pool := range numaNodes {
		node := &corev1.Node{Name: name}
		errs = append(errs, nodes.Add(ctx, kubelet.TwoZones(name), map[string]string{mcp.NodeRolePrefix + pool: ""}),
			put(ctx, w.Client, node, func() { node.Spec.Taints = []corev1.Taint{numaTaint} }))
	}
	w.breakages = append(w.breakages,
		breakage{"kill an exporter", func(ctx context.Context) error { return killFirst(ctx, w, rte.PodLabels(), "") }},
		breakage{"kill the NUMA scheduler", func(ctx context.Context) error {
			return killFirst(ctx, w, map[string]string{"app": "secondary-scheduler"}, "numa-scheduler-leader")
		}},
	)
	return errors.Join(errs...)
}

// killFirst waits for a moment at which there is no doubt who holds the Lease, if one is named.
func killFirst(ctx context.Context, w *world, labels map[string]string, leaseName string) error {
	return await(ctx, "a pod to kill", func(ctx context.Context) error {
		pods, err := w.Pods(ctx, numaNamespace, labels)
		if err != nil || len(pods) == 0 || leaseName != "" && len(pods) > 1 {
			return errors.Join(err, fmt.Errorf("there are %d", len(pods)))
		}
		if leaseName == "" {
			return w.Kill(ctx, &pods[0])
		}
		lease := &coordinationv1.Lease{Namespace: numaNamespace, Name: leaseName}
		if err := w.Client.Get(ctx, client.ObjectKeyFromObject(lease), lease); err != nil {
			return err
		}
		if pods[0].Status.Phase != corev1.PodRunning || lease.Spec.HolderIdentity == nil {
			return errors.New("none runs")
		}
		return w.killHolder(ctx, &pods[0], lease)
	})
}

func (n *numa) write(ctx context.Context, w *world) error {
	exporters, scheduler := &numav1.NUMAResourcesOperator{Name: numav1.OperatorName}, &numav1.NUMAResourcesScheduler{Name: numav1.SchedulerName}
	return errors.Join(
		put(ctx, w.Client, exporters, func() { exporters.Spec = *n.exporters.DeepCopy() }),
		put(ctx, w.Client, scheduler, func() { scheduler.Spec = *n.scheduler.DeepCopy() }),
	)
}

func pinnedPods(ctx context.Context, w *world) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := w.Client.List(ctx, &pods, client.InNamespace(pinnedNamespace)); err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		if pod.Status.Phase == corev1.PodFailed {
			return nil, fmt.Errorf("the kubelet of %s has refused pod %s: %s", pod.Spec.NodeName, pod.Name, pod.Status.Message)
		}
	}
	return pods.Items, nil
}

func (*numa) guard(w *world) {
	w.always(func(ctx context.Context) error {
		_, err := pinnedPods(ctx, w)
		return err
	})
}

func newPinnedPod(name string, cpus int64, selector map[string]string) *corev1.Pod {
	pod := kubelet.PinnedPod(name, cpus, kubelet.GiB)
	pod.Namespace, pod.UID = pinnedNamespace, ""
	pod.Spec.SchedulerName, pod.Spec.NodeSelector, pod.Spec.Tolerations = "topo-aware-scheduler", selector, numaTolerations
	return pod
}

func (n *numa) edit(ctx context.Context, w *world, dice *rand.Rand) (what string, pause time.Duration, err error) {
	pause = 200 * time.Millisecond
	group := n.exporters.NodeGroups[0].Config
	switch dice.IntN(120) {
	case 0:
		if n.exporters.NodeGroups = n.exporters.NodeGroups[:1]; dice.IntN(2) == 0 {
			n.exporters.NodeGroups = append(n.exporters.NodeGroups, nodeGroup(sparePool))
		}
		what = fmt.Sprint(len(n.exporters.NodeGroups), " node groups")
	case 1:
		n.exporters.NodeGroups = append(n.exporters.NodeGroups[:1], nodeGroup(sparePool))
		group.InfoRefreshMode = oneOf(dice, numav1.InfoRefreshPeriodic, numav1.InfoRefreshEvents)
		group.PodsFingerprinting = oneOf(dice, numav1.PodsFingerprintingEnabled, numav1.PodsFingerprintingExclusive, numav1.PodsFingerprintingDisabled)
		what = fmt.Sprint("2 node groups, ", group.InfoRefreshMode, ", fingerprints ", group.PodsFingerprinting)
	case 2:
		n.scheduler.ScoringStrategy = &numav1.ScoringStrategy{Type: oneOf(dice, numav1.MostAllocated, numav1.LeastAllocated, numav1.BalancedAllocation)}
		what = fmt.Sprint("scoring ", n.scheduler.ScoringStrategy.Type)
	case 3:
		n.exporters.PodExcludes = oneOf(dice, nil, []numav1.NamespacedName{{Namespace: "other", Name: "*"}})
		what = fmt.Sprint("podExcludes ", n.exporters.PodExcludes)
	case 4:
		spare := &appsv1.DaemonSet{Namespace: numaNamespace, Name: numav1.OperatorName + "-" + oneOf(dice, pinnedPool, sparePool)}
		return "delete DaemonSet " + spare.Name, pause, client.IgnoreNotFound(w.Client.Delete(ctx, spare))
	default:
		what, err = editPods(ctx, w, fork(dice))
		return what, pause, err
	}
	return what, pause, n.write(ctx, w)
}

func editPods(ctx context.Context, w *world, dice *rand.Rand) (string, error) {
	pods, err := pinnedPods(ctx, w)
	if err != nil {
		return "listing pods", err
	}
	if len(pods) >= mostPinnedPods || len(pods) > 0 && dice.IntN(3) == 0 {
		pod := oneOf(dice, pods...)
		if pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending {
			return "", nil // the kubelet's verdict is still to come
		}
		return fmt.Sprintf("delete pod %s on %q", pod.Name, pod.Spec.NodeName), client.IgnoreNotFound(w.Client.Delete(ctx, &pod))
	}
	cpus := []int64{1 + dice.Int64N(9), dice.Int64N(4), dice.Int64N(3) * dice.Int64N(5)}
	pod := newPinnedPod(fmt.Sprintf("pod-%x", dice.Uint32()), cpus[0], map[string]string{mcp.NodeRolePrefix + pinnedPool: ""})
	if cpus[1] > 0 {
		pod.Spec.Containers = append(pod.Spec.Containers, kubelet.PinnedContainer("second", cpus[1], kubelet.GiB))
	}
	if cpus[2] > 0 {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, kubelet.PinnedContainer("first", cpus[2], kubelet.GiB))
	}
	return fmt.Sprintf("add pod %s with CPUs %v", pod.Name, cpus), w.Client.Create(ctx, pod)
}

// mend empties the nodes, since the worlds cannot be expected to place the same pods alike.
func (*numa) mend(ctx context.Context, w *world) error {
	return await(ctx, "the pinned pods to go", func(ctx context.Context) error {
		pods, err := pinnedPods(ctx, w)
		for _, pod := range pods {
			err = errors.Join(err, w.Client.Delete(ctx, &pod), errors.New(pod.Name+" is left"))
		}
		return err
	})
}

// settled also fills every zone, which a reservation that was never released would prevent.
func (*numa) settled(ctx context.Context, w *world) error {
	exporters, scheduler := &numav1.NUMAResourcesOperator{Name: numav1.OperatorName}, &numav1.NUMAResourcesScheduler{Name: numav1.SchedulerName}
	if err := errors.Join(w.Client.Get(ctx, client.ObjectKeyFromObject(exporters), exporters), w.Client.Get(ctx, client.ObjectKeyFromObject(scheduler), scheduler)); err != nil {
		return err
	}
	if err := errors.Join(
		holds(exporters, exporters.Status.Conditions, numav1.ConditionAvailable), holds(exporters, exporters.Status.Conditions, numav1.ConditionNodeTopologyUsable),
		holds(scheduler, scheduler.Status.Conditions, numav1.ConditionAvailable),
	); err != nil {
		return err
	}
	for node, pool := range numaNodes {
		for zone := 0; zone < 2 && pool == pinnedPool; zone++ {
			if err := create(ctx, w.Client, newPinnedPod(fmt.Sprint("filler-", node, "-", zone), fillerCPUs, map[string]string{corev1.LabelHostname: node})); err != nil {
				return err
			}
		}
	}
	pods, err := pinnedPods(ctx, w)
	if i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning }); i >= 0 {
		return fmt.Errorf("pod %s does not run: %v", pods[i].Name, pods[i].Status.Conditions)
	}
	return err
}

func holds(object client.Object, conditions []metav1.Condition, kind string) error {
	if condition := meta.FindStatusCondition(conditions, kind); condition == nil || condition.Status != metav1.ConditionTrue || condition.ObservedGeneration != object.GetGeneration() {
		return fmt.Errorf("%s is not %s at generation %d: %v", object.GetName(), kind, object.GetGeneration(), conditions)
	}
	return nil
}

func (*numa) blur(object *unstructured.Unstructured) bool {
	if object.GetKind() == "NodeResourceTopology" {
		object.SetAnnotations(nil) // they say what made the exporter look
		dropPodAttributes(object.Object)
		zones, _ := object.Object["zones"].([]any)
		for _, zone := range zones {
			dropPodAttributes(zone.(map[string]any))
		}
	}
	return true
}

// dropPodAttributes removes what says which pods there are, and which of them is in which zone.
func dropPodAttributes(holder map[string]any) {
	attributes, _ := holder["attributes"].([]any)
	holder["attributes"] = slices.DeleteFunc(attributes, func(attribute any) bool {
		name := fmt.Sprint(attribute.(map[string]any)["name"])
		return strings.HasSuffix(name, "/pods") || strings.HasSuffix(name, "/numaplacement-vector") || name == "nodeTopologyPodsFingerprint"
	})
}
