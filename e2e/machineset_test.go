package e2e_test

import (
	"context"
	"errors"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/e2e/internal/site"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	sharedoperator "github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

var _ = Describe("The MachineSet operator", Label("machineset"), Ordered, func() {
	var (
		operator *site.Operator
		stock    *testenv.Process
		set      *machinev1.MachineSet
	)
	lease := &coordinationv1.Lease{Namespace: machineset.StockNamespace, Name: machineset.LeaseName}
	heldByUs := HaveField("Spec.HolderIdentity", HaveValue(Satisfy(sharedoperator.IsOurHolder)))

	startStock := func() { stock = must(cluster.StartProcess(must(sim.Stock(cluster.Cluster, cluster.Config)))) }
	machinesOf := func(ctx context.Context, set *machinev1.MachineSet) []string {
		machines := metav1.PartialObjectMetadataList{}
		machines.SetGroupVersionKind(machinev1.GroupVersion.WithKind("MachineList"))
		Expect(cluster.Client.List(ctx, &machines, client.InNamespace(set.Namespace), client.MatchingLabels(set.Spec.Selector.MatchLabels))).To(Succeed())
		var names []string
		for _, machine := range machines.Items {
			names = append(names, machine.Name)
		}
		return names
	}
	scale := func(ctx context.Context, replicas int32) []string {
		GinkgoHelper()
		Expect(sim.Scale(ctx, cluster.Client, set, replicas)).To(Succeed())
		Eventually(current(ctx, set)).Should(And(HaveField("Status.Replicas", replicas), HaveField("Status.ReadyReplicas", replicas)))
		Eventually(machinesOf).WithArguments(ctx, set).Should(HaveLen(int(replicas)))
		return machinesOf(ctx, set)
	}

	BeforeAll(func(ctx context.Context) {
		operator = cluster.Operator("machineset")
		Expect(sim.InstallCRDs(ctx, cluster.Cluster, sim.Default)).To(Succeed())
		Expect(sim.PrepareOpenShift(ctx, cluster.Cluster)).To(Succeed())
		Expect(cluster.RunPods(podrunner.Options{Programs: map[string]podrunner.Program{
			"/usr/bin/" + sim.OperatorName: podrunner.Operator(testenv.Binary(sim.OperatorName)),
		}})).To(Succeed())
		startStock()
		DeferCleanup(func() { stock.Kill() })
		set = sim.NewSet(must(sim.Sample()), machineset.StockNamespace, "workers", 2)
		create(ctx, set)

		providing, stop := context.WithCancel(context.Background())
		ended := make(chan error, 1)
		go func() { ended <- sim.RunProvider(providing, cluster.Config, set.Namespace) }()
		DeferCleanup(func() error { stop(); return <-ended })
	})

	It("changes nothing beside the stock controller", func(ctx context.Context) {
		Eventually(machinesOf).WithArguments(ctx, set).Should(HaveLen(2))
		before := machinesOf(ctx, set)
		Expect(operator.Install(ctx)).To(Succeed())
		Consistently(current(ctx, lease)).ShouldNot(heldByUs)
		Expect(machinesOf(ctx, set)).To(Equal(before))
	})

	It("asks to be scraped while it waits, once the cluster serves ServiceMonitors", func(ctx context.Context) {
		monitoredService(ctx, operator)
		Expect(current(ctx, lease)()).NotTo(heldByUs)
	})

	It("takes over when the stock controller dies", func(ctx context.Context) {
		Expect(operator.Configure(ctx, shortLease)).To(Succeed())
		stock.Kill()
		patch(ctx, lease.DeepCopy(), `{"spec":{"leaseDurationSeconds":1}}`) // in place of two minutes
		Eventually(current(ctx, lease)).Should(heldByUs)
	})

	It("scales up, and deletes exactly the marked Machine", func(ctx context.Context) {
		all := scale(ctx, 5)
		marked := &machinev1.Machine{Namespace: set.Namespace, Name: all[3]}
		Expect(sim.Mark(ctx, cluster.Client, marked)).To(Succeed())
		Expect(scale(ctx, 4)).To(Equal(slices.Delete(all, 3, 4)))
	})

	It("has the metrics that its alerts and panels name", func(ctx context.Context) {
		failing, invalid := sim.NewSet(must(sim.Sample()), set.Namespace, "failing", 1), sim.NewSet(must(sim.Sample()), set.Namespace, "invalid", 1_000_000)
		create(ctx, failing, invalid)
		Eventually(current(ctx, failing)).Should(HaveField("Status.ReadyReplicas", int32(1)))
		machine := &machinev1.Machine{Namespace: set.Namespace, Name: machinesOf(ctx, failing)[0]}
		Expect(cluster.Client.Status().Patch(ctx, machine, client.RawPatch(types.MergePatchType, []byte(`{"status":{"errorMessage":"no such AMI"}}`)))).To(Succeed())
		expectOperatorMonitored(ctx, operator)
		Expect(errors.Join(cluster.Client.Delete(ctx, failing), cluster.Client.Delete(ctx, invalid))).To(Succeed())
	})

	It("ends exact when its leader is killed in mid-scale", func(ctx context.Context) {
		const replicas = 300
		holder := *must(current(ctx, lease)()).Spec.HolderIdentity
		leader := must(operator.Leader(ctx, holder))
		large := sim.NewSet(must(sim.Sample()), set.Namespace, "large", replicas)
		create(ctx, large)
		Eventually(machinesOf).WithArguments(ctx, large).ShouldNot(BeEmpty())
		Expect(cluster.Kill(ctx, leader)).To(Succeed())
		AddReportEntry("Machines when the leader was killed", len(machinesOf(ctx, large)))

		Eventually(func() int32 {
			Expect(len(machinesOf(ctx, large))).To(BeNumerically("<=", replicas))
			return must(current(ctx, large)()).Status.Replicas
		}).Should(BeEquivalentTo(replicas))
		Consistently(machinesOf).WithArguments(ctx, large).Should(HaveLen(replicas))
		Expect(current(ctx, lease)()).NotTo(HaveField("Spec.HolderIdentity", HaveValue(Equal(holder))))
		Expect(sim.Scale(ctx, cluster.Client, large, 0)).To(Succeed())
		Eventually(machinesOf).WithArguments(ctx, large).Should(BeEmpty())
		Expect(operator.AwaitRollout(ctx)).To(Succeed())
	})

	It("loses and replaces no Machine in an upgrade", func(ctx context.Context) {
		have := machinesOf(ctx, set)
		upgradeUnder(ctx, operator, func() {
			grown := scale(ctx, int32(len(have)+1))
			Expect(grown).To(ContainElements(have))
			have = grown
		})
	})

	It("leaves every Machine to the stock controller when it is removed", func(ctx context.Context) {
		have := machinesOf(ctx, set)
		startStock()
		// The real controller is a process here, so this pod only says that it is ready.
		labels := map[string]string{"api": "clusterapi", "k8s-app": "controller"}
		controllers := &appsv1.Deployment{
			Namespace: machineset.StockNamespace, Name: "machine-api-controllers",
			Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "machineset-controller", Image: cluster.StandInImage()}}},
			}},
		}
		create(ctx, controllers)
		Expect(nodeworks(ctx, "handback", "machineset")).To(ContainSubstring("Done"))
		Expect(current(ctx, lease)()).NotTo(heldByUs)
		Expect(operator.Remove(ctx)).To(Succeed())
		Expect(sim.Scale(ctx, cluster.Client, set, int32(len(have)+1))).To(Succeed())
		Eventually(machinesOf).WithArguments(ctx, set).Should(And(HaveLen(len(have)+1), ContainElements(have)))
		Expect(current(ctx, set)()).To(HaveField("ObjectMeta.Finalizers", BeEmpty()))
	})
})
