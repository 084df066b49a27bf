package acceptance_test

import (
	"os"
	"strings"
	"testing"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

func TestItRunsFromHyperShiftsOwnDeploymentOnHyperShiftsCurrentCRD(t *testing.T) {
	f, ctx := setup(t, testenv.UpstreamFile(t, "hypershift/hostedcontrolplanes.crd.yaml")), t.Context()
	f.AWS.Change(func(aws *sim.Behaviour) { aws.Trusts = f.Guest.TrustedByAWS })
	text, err := os.ReadFile(testenv.UpstreamFile(t, "hypershift/karpenter-operator.deployment.yaml"))
	f.Expect(err).NotTo(HaveOccurred())
	var deployment appsv1.Deployment
	f.Expect(yaml.Unmarshal([]byte(strings.Replace(string(text), "--ignition-endpoint=", "--ignition-endpoint="+f.Ignition.Endpoint(), 1)), &deployment)).To(Succeed())
	pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
	pod.Namespace, pod.Name = f.Namespace, "operator"
	// The stand-in for the token minter reads a kubeconfig only from a file.
	minter := &pod.Spec.Containers[1]
	minter.Args, minter.VolumeMounts = append(minter.Args, "--kubeconfig=/mnt/kubeconfig/target-kubeconfig"), pod.Spec.Containers[0].VolumeMounts
	f.Expect(f.Management.Client.Create(ctx, pod)).To(Succeed())
	f.Expect(f.Management.Client.Patch(ctx, f.Plane, client.RawPatch(types.MergePatchType,
		[]byte(`{"spec":{"platform":{"aws":{"resourceTags":[{"key":"team","value":"theirs","overridePolicy":"Allow"}]}}}}`)))).To(Succeed())
	running, err := f.runner.Start(pod)
	f.Expect(err).NotTo(HaveOccurred())

	f.Eventually(func() (string, error) {
		return f.Guest.Kubectl(ctx, "apply", "-f", "manifests/karpenter/samples/class.yaml")
	}).ShouldNot(BeEmpty())
	f.Eventually(func() (*v1.OpenshiftEC2NodeClass, error) {
		return f.Guest.HasReason(ctx, "workers", v1.ConditionConfigPublished, v1.ReasonAsExpected)
	}).ShouldNot(BeNil())
	var ec2 awsv1.EC2NodeClass
	f.Expect(f.Guest.Client.Get(ctx, client.ObjectKey{Name: "workers"}, &ec2)).To(Succeed())
	f.Expect(ec2.Spec.Tags).To(HaveKeyWithValue("team", "payments"))

	instance := f.AWS.Launch()
	f.Eventually(func() error { return f.Guest.Claim(ctx, "joining", instance) }).Should(Succeed())
	csr, err := f.Guest.Apply(ctx, sim.ClientApplication(instance))
	f.Expect(err).NotTo(HaveOccurred())
	f.Eventually(func() error { return f.Guest.Approved(ctx, csr) }).Should(Succeed())
	f.Expect(f.Guest.Register(ctx, "joining", instance)).To(Succeed())
	f.Eventually(func() (*hosted.Plane, error) { return hosted.ReadPlane(ctx, f.Management.Client, f.Namespace) }).Should(And(
		HaveField("Counts", &hosted.Counts{Nodes: 1, NodeClaims: 1, VCPUs: 2}),
		HaveField("Tags", []hosted.Tag{{Key: "team", Value: "theirs", OverridePolicy: "Allow"}}), HaveField("Finalizers", HaveLen(1))))
	f.Expect(testenv.Get(ctx, "http://"+running.Address(8080)+"/metrics", "")).To(And(
		MatchRegexp(`karpenter_operator_info\{.*image="test-image"\} 1`), ContainSubstring(`nodeworks_karpenter_approved_csrs_total{control_plane_namespace=%q} 1`, f.Namespace)))

	f.Expect(f.Management.Client.Delete(ctx, f.Plane)).To(Succeed())
	f.Eventually(func() error { return f.Management.Client.Get(ctx, client.ObjectKeyFromObject(f.Plane), f.Plane) }).Should(Satisfy(apierrors.IsNotFound))
	log := running.Process(sim.OperatorName).Log()
	f.Expect(log).NotTo(ContainSubstring("forbidden"))
	f.Expect(log).NotTo(ContainSubstring("Bearer"))
}
