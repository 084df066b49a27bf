package e2e_test

import (
	"context"
	"fmt"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeworks-operators/nodeworks/e2e/internal/site"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
)

var _ = Describe("The Karpenter operator", Label("karpenter"), Ordered, func() {
	const namespace = "clusters-aws"
	var (
		operator *site.Operator
		hosted   *sim.HostedCluster
		claims   int
	)
	operand := &appsv1.Deployment{Namespace: namespace, Name: "karpenter"}
	classField := func(ctx context.Context, path string) (string, error) {
		return hosted.Guest.Kubectl(ctx, "get", "ec2nodeclass", "workers", "--output=jsonpath={"+path+"}")
	}
	// The suite plays Karpenter's part. The demo and the operator's own tests run the real one.
	launch := func(ctx context.Context) sim.Instance {
		claims++
		instance := hosted.AWS.Launch()
		Expect(hosted.Guest.Claim(ctx, fmt.Sprint("claim-", claims), instance)).To(Succeed())
		return instance
	}
	join := func(ctx context.Context) {
		GinkgoHelper()
		csr := must(hosted.Guest.Apply(ctx, sim.ClientApplication(launch(ctx))))
		Eventually(hosted.Guest.Approved).WithArguments(ctx, csr).Should(Succeed())
	}
	takeOver := func(ctx context.Context) {
		GinkgoHelper()
		Expect(operator.Configure(ctx, labels.Merge(hosted.AWS.Environment(), shortLease))).To(Succeed())
		Expect(hosted.ScaleDownStock(ctx, true)).To(Succeed())
	}

	BeforeAll(func(ctx context.Context) {
		hosted = &sim.HostedCluster{Management: cluster.Cluster, Namespace: namespace, Guest: must(sim.StartGuest(ctx)), Outside: must(sim.StartOutside())}
		DeferCleanup(hosted.Guest.Stop)
		DeferCleanup(hosted.Close)
		operator = cluster.Operator("karpenter")
		operator.Loopback = []string{must(url.Parse(hosted.Guest.Config.Host)).Host, must(url.Parse(hosted.AWS.URL())).Host, hosted.Releases.Host()}
		Expect(cluster.RunPods(must(hosted.Pods()))).To(Succeed())
		Expect(hypershift.Install(ctx, cluster.Cluster)).To(Succeed())
		// The release's images do not exist, so no pod of the control plane may start.
		create(ctx, namespaceNamed(namespace), noPodsIn(namespace))
		Expect(hosted.Create(ctx)).To(Succeed())
		DeferCleanup(hosted.Ignition.Close)
	})

	It("writes nothing beside HyperShift's own operator", func(ctx context.Context) {
		Expect(operator.Install(ctx)).To(Succeed())
		Consistently(current(ctx, hosted.Plane)).Should(HaveField("ObjectMeta.ResourceVersion", hosted.Plane.ResourceVersion))
		_, err := current(ctx, operand)()
		Expect(err).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	})

	It("turns a class into an EC2NodeClass with user data that fetches a config", func(ctx context.Context) {
		takeOver(ctx)
		Eventually(hosted.Guest.Kubectl).WithArguments(ctx, "apply", "--filename=manifests/karpenter/samples/class.yaml").Should(ContainSubstring("workers"))
		Eventually(classField).WithArguments(ctx, ".spec.userData").ShouldNot(BeEmpty())
		Eventually(sim.FetchPayload).WithArguments(ctx, must(classField(ctx, ".spec.userData"))).ShouldNot(BeZero())
		Eventually(current(ctx, operand)).ShouldNot(BeNil())
	})

	It("approves a right CSR and not a wrong one", func(ctx context.Context) {
		withoutClaim := must(hosted.Guest.Apply(ctx, sim.ClientApplication(hosted.AWS.Launch())))
		join(ctx)
		Consistently(hosted.Guest.Approved).WithArguments(ctx, withoutClaim).ShouldNot(Succeed())
	})

	It("has the metrics that its alerts and panels name", func(ctx context.Context) {
		expectOperatorMonitored(ctx, operator)
	})

	It("gives no node a reason to be replaced in an upgrade", func(ctx context.Context) {
		class, generation := must(classField(ctx, ".spec")), must(current(ctx, operand)()).Generation
		upgradeUnder(ctx, operator, func() { join(ctx) })
		Consistently(classField).WithArguments(ctx, ".spec").Should(Equal(class))
		Expect(current(ctx, operand)()).To(HaveField("ObjectMeta.Generation", generation))
	})

	It("leaves every NodeClaim, and no finalizer but HyperShift's, when it is removed", func(ctx context.Context) {
		before := must(hosted.Guest.Kubectl(ctx, "get", "nodeclaims", "--output=name"))
		Expect(hosted.ScaleDownStock(ctx, false)).To(Succeed())
		Expect(operator.Remove(ctx)).To(Succeed())
		Consistently(hosted.Guest.Kubectl).WithArguments(ctx, "get", "nodeclaims", "--output=name").Should(Equal(before))
		Expect(current(ctx, operand)()).To(HaveField("ObjectMeta.DeletionTimestamp", BeNil()))
		Expect(current(ctx, hosted.Plane)()).To(HaveField("ObjectMeta.Finalizers", ConsistOf(karpenter.KarpenterFinalizer)))
	})

	It("ends the teardown of a hosted cluster", func(ctx context.Context) {
		Expect(operator.Install(ctx)).To(Succeed())
		takeOver(ctx)
		Expect(cluster.Client.Delete(ctx, hosted.Plane)).To(Succeed())
		Eventually(func() error { _, err := current(ctx, hosted.Plane)(); return err }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
		Expect(hosted.Guest.Kubectl(ctx, "get", "nodeclaims", "--output=name")).To(BeEmpty())
		Expect(operator.CheckPods(ctx)).To(Succeed())
		Expect(operator.Remove(ctx)).To(Succeed())
	})
})
