package e2e_test

import (
	"context"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/pod-security-admission/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/e2e/internal/site"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

var _ = Describe("The kube-scheduler operator", Label("kube-scheduler"), Ordered, func() {
	const (
		namespace = "clusters-tuned"
		ours      = "nodeworks-scheduler"
		nodes     = 4
	)
	var (
		operator *site.Operator
		guest    *sim.Guest
		stock    *appsv1.Deployment
	)
	tuned := &v1alpha1.HostedScheduler{Namespace: namespace, Name: "cluster"}
	deployment := &appsv1.Deployment{Namespace: namespace, Name: ours}
	ourPods := map[string]string{"app": ours}
	stockIsUntouched := func(ctx context.Context) {
		GinkgoHelper()
		Consistently(current(ctx, stock)).Should(HaveField("ObjectMeta.Generation", stock.Generation))
	}

	BeforeAll(func(ctx context.Context) {
		operator = cluster.Operator("kube-scheduler")
		guest = must(sim.StartGuest(ctx, nodes))
		DeferCleanup(guest.Stop)
		pods := must(sim.SchedulerPods(ctx, guest.Cluster))
		pods.Programs[sim.OperatorCommand] = podrunner.Operator(testenv.Binary(sim.OperatorName))
		Expect(cluster.RunPods(pods)).To(Succeed())
		Expect(hypershift.Install(ctx, cluster.Cluster)).To(Succeed())

		plane := hypershift.NewControlPlane(namespace)
		plane.Spec.ControllerAvailabilityPolicy = hyperv1.SingleReplica
		create(ctx, namespaceNamed(namespace), plane)
		Expect(cluster.ServeAs(ctx, namespace, "kube-apiserver", 6443, must(url.Parse(guest.Config.Host)).Host)).To(Succeed())
		config, unplaced, err := sim.StockScheduler(plane)
		Expect(err).NotTo(HaveOccurred())
		// OpenShift's image is not to be had, so HyperShift's scheduler only gives ours its prober.
		stock = unplaced
		stock.Spec.Template.Spec.NodeSelector = map[string]string{"nodeworks.io/nowhere": ""}
		stock.Spec.Template.Spec.InitContainers[0].Image = cluster.StandInImage()
		kubeconfig, serving := must(sim.NewCredentials(guest.Cluster)).Secrets(namespace)
		create(ctx, kubeconfig, serving, config, stock)
	})

	It("changes nothing until a cluster opts in", func(ctx context.Context) {
		Expect(operator.Install(ctx)).To(Succeed())
		stockIsUntouched(ctx)
		var deployments appsv1.DeploymentList
		Expect(cluster.Client.List(ctx, &deployments, client.InNamespace(namespace))).To(Succeed())
		Expect(deployments.Items).To(HaveLen(1))
	})

	It("runs a real scheduler that binds pods", func(ctx context.Context) {
		tuned.Spec.Image = plainSchedulerImage(ctx)
		create(ctx, tuned)
		Eventually(current(ctx, tuned)).Should(haveTrueCondition(v1alpha1.ConditionReady))
		Expect(guest.Place(ctx, ours, nodes)).To(HaveLen(nodes))
		Expect(cluster.CheckPods(ctx, api.LevelRestricted, namespace, ourPods)).To(Succeed())
	})

	It("has the metrics that its alerts and panels name", func(ctx context.Context) {
		const podless = "clusters-podless"
		plane := hypershift.NewControlPlane(podless)
		create(ctx, namespaceNamed(podless), noPodsIn(podless), plane)
		config, theirs, err := sim.StockScheduler(plane)
		Expect(err).NotTo(HaveOccurred())
		kubeconfig, serving := must(sim.NewCredentials(guest.Cluster)).Secrets(podless)
		takeover := &v1alpha1.HostedScheduler{Namespace: podless, Name: "cluster", Spec: v1alpha1.HostedSchedulerSpec{Mode: v1alpha1.Takeover}}
		create(ctx, kubeconfig, serving, config, theirs, takeover)
		expectOperatorMonitored(ctx, operator)
	})

	It("rolls it once for a change of profile", func(ctx context.Context) {
		before := must(current(ctx, deployment)()).Generation
		patch(ctx, tuned, `{"spec":{"profiles":[{"name":"`+ours+`","preset":"HighNodeUtilization"}]}}`)
		Eventually(guest.Place).WithArguments(ctx, ours, nodes).Should(HaveLen(1))
		Eventually(func() error { return site.RolledOut(must(current(ctx, deployment)())) }).Should(Succeed())
		Consistently(current(ctx, deployment)).Should(HaveField("ObjectMeta.Generation", before+1))
	})

	It("rolls no scheduler in an upgrade", func(ctx context.Context) {
		before := podUIDs(ctx, namespace, ourPods)
		upgradeUnder(ctx, operator, func() { Expect(guest.Place(ctx, ours, nodes)).To(HaveLen(1)) })
		// A change that rolls nothing shows that the new operator has been over this cluster.
		patch(ctx, tuned, `{"spec":{"replicas":1}}`)
		Eventually(current(ctx, tuned)).Should(HaveField("Status.ObservedGeneration", tuned.Generation))
		Consistently(podUIDs).WithArguments(ctx, namespace, ourPods).Should(Equal(before))
	})

	It("leaves HyperShift's scheduler alone when it is removed", func(ctx context.Context) {
		Expect(cluster.Client.Delete(ctx, tuned)).To(Succeed())
		Eventually(podUIDs).WithArguments(ctx, namespace, ourPods).Should(BeEmpty())
		Expect(operator.Remove(ctx)).To(Succeed())
		stockIsUntouched(ctx)
		Expect(current(ctx, hypershift.NewControlPlane(namespace))()).To(HaveField("ObjectMeta.Finalizers", BeEmpty()))
	})
})

// plainSchedulerImage returns that of the cluster's own scheduler, which kind's nodes all have.
func plainSchedulerImage(ctx context.Context) string {
	GinkgoHelper()
	if cluster.IsLocal() {
		return "localhost/kube-scheduler"
	}
	pods := must(cluster.Pods(ctx, metav1.NamespaceSystem, map[string]string{"component": "kube-scheduler"}))
	Expect(pods).To(ContainElement(HaveField("Status.Phase", corev1.PodRunning)), "the cluster must show its scheduler's pod")
	return pods[0].Spec.Containers[0].Image
}
