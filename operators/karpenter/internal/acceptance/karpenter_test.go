package acceptance_test

import (
	"context"
	"testing"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/guest"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

func TestTheRealKarpenterGivesPendingPodsNodesThatBootJoinAndAreTornDown(t *testing.T) {
	f, ctx := setup(t, ""), t.Context()
	kubectl := func(cluster *testenv.Cluster, args ...string) error {
		_, err := cluster.Kubectl(ctx, args...)
		return err
	}
	f.Expect(f.Management.Install(ctx, "manifests/karpenter")).To(Succeed())
	f.Expect(f.ScaleDownStock(ctx, true)).To(Succeed())
	f.Expect(f.Management.StartControllerManager("--controllers=deployment,replicaset")).NotTo(BeNil())
	f.Expect(f.Guest.StartScheduler()).NotTo(BeNil())
	allowCRDs := f.refuseCRDs(ctx)
	f.Expect(f.runner.Serve(func(*corev1.Pod) bool { return true })).To(Succeed())
	// Started before its CRDs are served, Karpenter would crash, or run on and terminate no node.
	karpenterPods := func() []*podrunner.Pod { return f.runner.Pods(f.Namespace, map[string]string{"app": "karpenter"}) }
	f.Eventually(karpenterPods).Should(HaveLen(1))
	f.Consistently(func() *testenv.Process { return karpenterPods()[0].Process("karpenter") }, 3*time.Second).Should(BeNil())
	allowCRDs()
	joined := make(chan error, 2)
	f.BootInstances(ctx, func(_ sim.Instance, err error) { joined <- err })

	const samples = "manifests/karpenter/samples/"
	f.Eventually(func() error {
		return kubectl(f.Guest.Cluster, "apply", "-f", samples+"class.yaml", "-f", samples+"nodepool.yaml")
	}).Should(Succeed())
	// Stock Karpenter, unlike OpenShift's build, takes a new token for drift.
	f.Expect(kubectl(f.Guest.Cluster, "patch", "nodepool", "workers", "--type=merge", "-p", `{"spec":{"disruption":{"budgets":[{"nodes":"0","reasons":["Drifted"]}]}}}`)).To(Succeed())
	var class *v1.OpenshiftEC2NodeClass
	f.Eventually(func() (err error) {
		class, err = f.Guest.HasReason(ctx, "workers", v1.ConditionReady, "Ready")
		return err
	}).Should(Succeed())
	f.Expect(class.Status.Subnets).To(ConsistOf(HaveField("ID", sim.Subnet)))

	ec2 := func() (found awsv1.EC2NodeClass) {
		f.Expect(f.Guest.Client.Get(ctx, client.ObjectKey{Name: "workers"}, &found)).To(Succeed())
		return found
	}
	run := func(pod *corev1.Pod) sim.Instance {
		f.Expect(f.Guest.Client.Create(ctx, pod)).To(Succeed())
		f.Eventually(joined).Should(Receive(BeNil()))
		running := f.AWS.Running()
		instance := running[len(running)-1]
		f.Eventually(func() (string, error) {
			err := f.Guest.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod)
			return pod.Spec.NodeName, err
		}).Should(Equal(instance.Name()))
		f.Expect(instance.UserData).To(Equal(*ec2().Spec.UserData))
		return instance
	}
	first := run(sim.NewPod("first"))
	f.Expect(first).To(And(HaveField("Image", sim.AMI(sim.Version, "x86_64")), HaveField("Tags", HaveKeyWithValue("team", "payments"))))

	// New pods of the operator see to the rotations. After two, the first token is no good.
	for _, pod := range f.runner.Pods(sim.OperatorNamespace, nil) {
		f.Expect(f.Management.Client.Delete(ctx, pod.Object)).To(Succeed())
	}
	for range 2 {
		token, err := f.Ignition.Rotate(ctx, sim.TokenSecretName(class))
		f.Expect(err).NotTo(HaveOccurred())
		f.Eventually(func() string { return ignition.UserData(*ec2().Spec.UserData).Token() }).Should(Equal(token))
	}
	f.Expect(sim.FetchPayload(ctx, first.UserData)).Error().To(MatchError(ContainSubstring("511")))
	onARM := sim.NewPod("second")
	onARM.Spec.NodeSelector = map[string]string{corev1.LabelArchStable: "arm64"}
	second := run(onARM)
	f.Expect(second.Image).To(Equal(sim.AMI(sim.Version, "arm64")))
	f.Expect(ignition.UserData(second.UserData).Hash()).To(Equal(ignition.UserData(first.UserData).Hash()))
	f.Expect(f.AWS.Running()).To(HaveLen(2))
	f.Eventually(func() (string, error) {
		var component hyperv1.ControlPlaneComponent
		err := f.Management.Client.Get(ctx, client.ObjectKey{Namespace: f.Namespace, Name: "karpenter"}, &component)
		return component.Status.Version, err
	}).Should(Equal(sim.Version))

	f.Expect(f.Management.Client.Delete(ctx, f.Plane)).To(Succeed())
	f.Eventually(func() error { return f.Management.Client.Get(ctx, client.ObjectKeyFromObject(f.Plane), f.Plane) }).Should(Satisfy(apierrors.IsNotFound))
	f.Expect(f.AWS.Running()).To(BeEmpty())
	f.Expect(f.Guest.Kubectl(ctx, "get", "nodepools,nodeclaims,nodes", "-o", "name")).To(BeEmpty())
}

// refuseCRDs keeps CRDs out of the hosted cluster until the returned function is called.
func (f *fixture) refuseCRDs(ctx context.Context) (allow func()) {
	const name = "no-crds"
	policy, binding := guest.Policy(), guest.Binding()
	policy.Name, binding.Name, binding.Spec.PolicyName = name, name, name
	rule := &policy.Spec.MatchConstraints.ResourceRules[0]
	rule.APIGroups, rule.Resources = []string{"apiextensions.k8s.io"}, []string{"customresourcedefinitions"}
	policy.Spec.MatchConditions, policy.Spec.Validations = nil, []admissionv1.Validation{{Expression: "false"}}
	f.Expect(f.Guest.Client.Create(ctx, policy)).To(Succeed())
	f.Expect(f.Guest.Client.Create(ctx, binding)).To(Succeed())
	crd, err := guest.CRD(guest.NodeClaimCRD)
	f.Expect(err).NotTo(HaveOccurred())
	f.Eventually(func() error { return f.Guest.Client.Create(ctx, crd.DeepCopy(), client.DryRunAll) }).Should(MatchError(ContainSubstring(name)))
	return func() { f.Expect(f.Guest.Client.Delete(ctx, binding)).To(Succeed()) }
}
