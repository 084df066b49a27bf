package e2e_test

import (
	"context"
	"fmt"
	"time"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/pod-security-admission/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/e2e/internal/site"
	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/fleet"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/kubelet"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
)

const (
	numaPool      = "numa"
	numaWorkloads = "pinned"
	// pinsCPUs is the label, and may be a taint, of a real node whose kubelet pins CPUs.
	pinsCPUs = "nodeworks.io/pins-cpus"
)

var _ = Describe("The NUMA resources operator", Label("numaresources"), Ordered, func() {
	var (
		operator *site.Operator
		node     string
		// Each of these takes more than half of a zone.
		fillers []*corev1.Pod
		size    int64
	)
	tolerations := []corev1.Toleration{{Key: pinsCPUs, Operator: corev1.TolerationOpExists}}
	exporters := &numav1.NUMAResourcesOperator{
		Name: numav1.OperatorName,
		Spec: numav1.NUMAResourcesOperatorSpec{NodeGroups: []numav1.NodeGroup{{PoolName: new(numaPool), Config: &numav1.NodeGroupConfig{Tolerations: tolerations}}}},
	}
	scheduler := &numav1.NUMAResourcesScheduler{Name: numav1.SchedulerName}
	schedulerPods := map[string]string{"app": "secondary-scheduler"}
	stock := stockNUMAOperator()
	beRunning := HaveField("Status.Phase", corev1.PodRunning)

	freeCPUs := func(ctx context.Context) []int64 {
		report := must(current(ctx, &nrtv1alpha2.NodeResourceTopology{Name: node})())
		var free []int64
		for _, zone := range must(topology.Decode(report)).Zones {
			free = append(free, zone.Resources[topology.ResourceCPU].Available)
		}
		return free
	}
	newPod := func(ctx context.Context) *corev1.Pod {
		pod := kubelet.PinnedPod("", size, 64*kubelet.MiB)
		pod.Namespace, pod.GenerateName, pod.Spec.Containers[0].Image = numaWorkloads, "pinned-", cluster.StandInImage()
		pod.Spec.SchedulerName, pod.Spec.NodeSelector = "topo-aware-scheduler", map[string]string{corev1.LabelHostname: node}
		pod.Spec.Tolerations = tolerations
		create(ctx, pod)
		return pod
	}
	replaceAFiller := func(ctx context.Context, next *corev1.Pod) {
		GinkgoHelper()
		Expect(cluster.Client.Delete(ctx, fillers[0])).To(Succeed())
		Eventually(current(ctx, next)).ShouldNot(HaveField("Status.Phase", corev1.PodPending))
		Expect(current(ctx, next)()).To(beRunning)
		fillers[0] = next
	}
	checkOperands := func(ctx context.Context) {
		GinkgoHelper()
		Expect(cluster.CheckPods(ctx, api.LevelPrivileged, operator.Namespace(), rte.PodLabels())).To(Succeed())
		Expect(cluster.CheckPods(ctx, api.LevelRestricted, operator.Namespace(), schedulerPods)).To(Succeed())
	}

	BeforeAll(func(ctx context.Context) {
		operator, node = cluster.Operator("numaresources"), pinningNode(ctx)
		create(ctx, namespaceNamed(numaWorkloads), namespaceNamed(stock.Namespace), stock)
	})

	It("writes nothing while the stock operator is installed", func(ctx context.Context) {
		Expect(operator.Install(ctx)).To(Succeed())
		create(ctx, exporters, scheduler)
		Eventually(cluster.Kubectl).WithArguments(ctx, "get", "events", "--all-namespaces", "--field-selector=reason=StandingBy").Should(ContainSubstring(exporters.Name))
		Consistently(current(ctx, exporters)).Should(HaveField("ObjectMeta.ResourceVersion", exporters.ResourceVersion))
		Expect(podUIDs(ctx, operator.Namespace(), rte.PodLabels())).To(BeEmpty())
	})

	It("reports a pinned pod", func(ctx context.Context) {
		Expect(nodeworks(ctx, "takeover", "numaresources")).To(ContainSubstring("Done"))
		Eventually(current(ctx, exporters)).Should(And(haveTrueCondition(numav1.ConditionAvailable), haveTrueCondition(numav1.ConditionNodeTopologyUsable)))
		Eventually(current(ctx, scheduler)).Should(haveTrueCondition(numav1.ConditionAvailable))
		free := freeCPUs(ctx)
		size = free[0]/2 + 1
		for zone := range free {
			fillers = append(fillers, newPod(ctx))
			Eventually(current(ctx, fillers[zone])).Should(HaveField("Spec.NodeName", node))
			bound := time.Now()
			free[zone] -= size
			Eventually(freeCPUs).WithArguments(ctx).Should(Equal(free))
			delay := time.Since(bound)
			AddReportEntry("From binding to topology", delay)
			if !cluster.IsLocal() { // A simulated kubelet's speed says nothing.
				Expect(delay).To(BeNumerically("<", time.Second))
			}
		}
	})

	It("holds the next pod until room is free", func(ctx context.Context) {
		next := newPod(ctx)
		why := "cannot align"
		if len(fillers) == 1 {
			why = "Insufficient cpu" // with one zone, the node's total is short too
		}
		Eventually(current(ctx, next)).Should(HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring(why)))))
		replaceAFiller(ctx, next)
		checkOperands(ctx)
	})

	It("has the metrics that its alerts and panels name, as do the exporter and the scheduler", func(ctx context.Context) {
		patch(ctx, scheduler, `{"spec":{"schedulerName":"default-scheduler"}}`) // which is refused
		withoutExporter := &corev1.Node{
			Name: "tainted", Labels: map[string]string{mcp.NodeRolePrefix + numaPool: ""},
			Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: "nodeworks.io/nowhere", Effect: corev1.TaintEffectNoSchedule}}},
		}
		create(ctx, withoutExporter)
		expectOperatorMonitored(ctx, operator)
		expectNUMAOperandsMonitored(ctx, operator.Namespace())
		Expect(cluster.Client.Delete(ctx, withoutExporter)).To(Succeed())
		patch(ctx, scheduler, `{"spec":{"schedulerName":null}}`)
	})

	It("keeps placing pods through an upgrade, which rolls its own image in", func(ctx context.Context) {
		upgradeUnder(ctx, operator, func() { replaceAFiller(ctx, newPod(ctx)) })
		for _, labels := range []map[string]string{rte.PodLabels(), schedulerPods} {
			Eventually(cluster.Pods).WithArguments(ctx, operator.Namespace(), labels).Should(
				HaveEach(And(beRunning, HaveField("Spec.Containers", ConsistOf(HaveField("Image", operator.Image()))))))
		}
		replaceAFiller(ctx, newPod(ctx))
		checkOperands(ctx)
	})

	It("leaves the exporters and the scheduler at work when it is removed", func(ctx context.Context) {
		before := podUIDs(ctx, operator.Namespace(), rte.PodLabels())
		Expect(operator.Remove(ctx)).To(Succeed())
		replaceAFiller(ctx, newPod(ctx))
		Consistently(podUIDs).WithArguments(ctx, operator.Namespace(), rte.PodLabels()).Should(Equal(before))
		Expect(current(ctx, exporters)()).To(HaveField("ObjectMeta.Finalizers", BeEmpty()))
	})
})

// pinningNode returns a node in the pool whose kubelet pins CPUs: a simulated one, or a real one that is labelled so.
func pinningNode(ctx context.Context) string {
	GinkgoHelper()
	node := &corev1.Node{Name: "numa"}
	if cluster.IsLocal() {
		nodes := must(fleet.Start(ctx, cluster.Cluster, nil))
		cluster.AddRunner(nodes.Runner)
		Expect(nodes.Add(ctx, kubelet.TwoZones(node.Name), nil)).To(Succeed())
		DeferCleanup(func(ctx context.Context) error {
			nodes.Close()
			return cluster.Client.Delete(ctx, node)
		})
	} else {
		var workers corev1.NodeList
		Expect(cluster.Client.List(ctx, &workers, client.HasLabels{pinsCPUs})).To(Succeed())
		if len(workers.Items) == 0 {
			Skip("no node has the label " + pinsCPUs)
		}
		node = &workers.Items[0]
	}
	patch(ctx, node, fmt.Sprintf(`{"metadata":{"labels":{%q:""}}}`, mcp.NodeRolePrefix+numaPool))
	return node.Name
}

// stockNUMAOperator returns the Deployment by which ours knows that the stock operator is installed. No node takes its pod.
func stockNUMAOperator() *appsv1.Deployment {
	labels := map[string]string{"control-plane": "controller-manager"}
	return &appsv1.Deployment{
		Namespace: "openshift-numaresources", Name: "numaresources-controller-manager",
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{NodeSelector: map[string]string{"nodeworks.io/nowhere": ""}, Containers: []corev1.Container{{Name: "manager", Image: "localhost/stock"}}},
		}},
	}
}
