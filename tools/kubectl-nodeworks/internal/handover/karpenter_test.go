package handover_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	karpenterv1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

func TestKarpenter(t *testing.T) {
	u := newUser(t)
	const namespace = "clusters-aws"
	const takeover, handback = "takeover karpenter --hosted-cluster clusters/aws", "handback karpenter --hosted-cluster aws -n clusters"
	guest, err := sim.StartGuest(u.ctx)
	u.must(err)
	t.Cleanup(func() { u.must(guest.Stop()) })
	outside, err := sim.StartOutside()
	u.must(err)
	t.Cleanup(outside.Close)
	hosted := &sim.HostedCluster{Management: cluster, Namespace: namespace, Guest: guest, Outside: outside}
	u.create(namespaceNamed(namespace))
	u.must(hosted.Create(u.ctx))
	t.Cleanup(hosted.Ignition.Close)
	u.playHyperShift(hosted.Plane, karpenter.OperatorName)
	published := &corev1.Secret{ObjectMeta: named(namespace, hosted.Plane.Status.KubeConfig.Name)}
	kubeconfig, err := testenv.KubeconfigFor(guest.Config, "")
	u.must(err)
	u.patch(published, `{"stringData":{%q:%q}}`, hosted.Plane.Status.KubeConfig.Key, kubeconfig)
	stock, owner := &appsv1.Deployment{ObjectMeta: named(namespace, karpenter.OperatorName)}, hostedCluster("aws")

	u.expectRefusal(takeover, "not installed")
	var env []string
	for name, value := range outside.AWS.Environment() {
		env = append(env, name+"="+value)
	}
	ours := u.install("karpenter", env)
	u.move(takeover, "No node is replaced", "each node class")
	u.Expect(current(u, stock).Status.Replicas).To(BeZero())
	u.Expect(current(u, &appsv1.Deployment{ObjectMeta: named(namespace, karpenter.ComponentName)})).NotTo(BeNil())

	t.Log("A class that was made under ours is named before it is handed back.")
	u.Eventually(func() error {
		_, err := guest.HasReason(u.ctx, "default", karpenterv1.ConditionSafeToHandBack, karpenterv1.ReasonOwnHash)
		return err
	}).Should(Succeed())
	u.must(cluster.Client.Delete(u.ctx, published))
	u.Expect(u.run(handback + " --dry-run")).To(exits(0, "NODES MAY BE REPLACED", published.Name))
	u.move(handback+" --guest-kubeconfig "+guest.Kubeconfig, "NODES WILL BE REPLACED in class default")
	u.Expect(current(u, owner).GetAnnotations()).To(BeEmpty())
	u.Expect(current(u, stock).Status.ReadyReplicas).NotTo(BeZero())

	t.Log("A second takeover does not go by what ours reported in the first.")
	u.move(takeover+" --guest-kubeconfig "+guest.Kubeconfig, "Remove the outdated condition")

	t.Log("The annotation is taken off a cluster that no longer has Karpenter.")
	autoNode, err := json.Marshal(hosted.Plane.Spec.AutoNode)
	u.must(err)
	u.patch(hosted.Plane, `{"spec":{"autoNode":null}}`)
	u.move(handback, "from the annotation")
	u.Expect(current(u, owner).GetAnnotations()).To(BeEmpty())
	u.patch(hosted.Plane, `{"spec":{"autoNode":%s}}`, autoNode)

	t.Log("With ours gone, a deletion that hangs on the finalizer gets HyperShift's operator back.")
	u.move(takeover, "cannot be checked")
	u.must(cluster.Client.Delete(u.ctx, ours))
	u.awaitRelease(ours.Namespace, karpenter.OperatorName)
	u.expectRefusal(takeover, "not installed") // Nobody serves the cluster, so it is not taken over.
	u.patch(owner, `{"metadata":{"finalizers":["hypershift.openshift.io/finalizer"]}}`)
	u.must(cluster.Client.Delete(u.ctx, owner))
	u.must(cluster.Client.Delete(u.ctx, hosted.Plane))
	u.move(handback, "being deleted")
	u.Expect(current(u, stock).Status.ReadyReplicas).NotTo(BeZero())
	u.Expect(current(u, hosted.Plane)).To(And(
		HaveField("Finalizers", ConsistOf(karpenter.KarpenterFinalizer)), HaveField("Annotations", Not(HaveKey(hcp.DebugDeploymentsAnnotation)))))
	u.expectRefusal(takeover, "being deleted")
}
