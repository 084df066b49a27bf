package controller_test

import (
	"testing"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
)

func (f *fixture) deployment() *appsv1.Deployment {
	return await[appsv1.Deployment](f.beside(), "karpenter")
}

func (f *fixture) image() string { return f.deployment().Spec.Template.Spec.Containers[0].Image }

func (f *fixture) component() *hyperv1.ControlPlaneComponent {
	return await[hyperv1.ControlPlaneComponent](f.beside(), "karpenter")
}

func (f *fixture) awaitComponent(condition string, status metav1.ConditionStatus, phrase string) {
	f.t.Helper()
	f.Eventually(f.component).Should(HaveField("Status.Conditions",
		ContainElement(And(HaveField("Type", condition), HaveField("Status", status), HaveField("Message", ContainSubstring(phrase))))))
}

// rollOut does the Deployment controller's part.
func (f *fixture) rollOut() {
	f.t.Helper()
	f.beside().patchStatus("karpenter", &appsv1.Deployment{},
		"{observedGeneration: %d, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}", f.deployment().Generation)
	f.awaitComponent("RolloutComplete", metav1.ConditionTrue, "")
}

func (f *fixture) counts() *hosted.Counts {
	plane, err := hosted.ReadPlane(f.t.Context(), management.Client, f.Namespace)
	f.Expect(err).NotTo(HaveOccurred())
	return plane.Counts
}

func TestTheComponentReportsAVersionOnlyOnceItIsRolledOut(t *testing.T) {
	f := setup(t)
	f.awaitComponent("Available", metav1.ConditionFalse, "no available pod")
	f.Expect(f.component().Status.Version).To(BeEmpty())
	f.rollOut()
	f.awaitComponent("Available", metav1.ConditionTrue, "")
	f.Expect(f.component().Status.Version).To(Equal(sim.Version))
	await[corev1.ConfigMap](f.beside(), "set-karpenter-taint")
	f.Eventually(f.beside().getter("karpenter", f.untyped("{apiVersion: monitoring.coreos.com/v1, kind: PodMonitor}"))).Should(Succeed())

	f.patchPlane("spec: {controlPlaneReleaseImage: %q}", f.publish("4.21.4"))
	f.awaitComponent("RolloutComplete", metav1.ConditionFalse, "rolling out")
	f.Expect(f.image()).To(Equal(sim.ComponentImage("4.21.4", release.KarpenterComponent)))
	f.Expect(f.component().Status.Version).To(Equal(sim.Version))
	f.rollOut()
	f.Expect(f.component().Status.Version).To(Equal("4.21.4"))

	f.beside().delete("karpenter", &rbacv1.RoleBinding{})
	await[rbacv1.RoleBinding](f.beside(), "karpenter")
	generation := f.deployment().Generation
	f.beside().patch(f.Plane.Spec.InfraID+"-kubeconfig", &corev1.Secret{}, "stringData: {value: renewed}")
	f.Eventually(f.deployment).Should(HaveField("Generation", generation+1))
}

func TestAReleaseWithoutKarpenterNeverGetsTheStockOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t, borrowGuest(t))
	files := sim.ReleaseFiles(sim.Version)
	files[release.ImageReferencesFile] = "metadata: {name: " + sim.Version + "}"
	image, err := f.Releases.Push("bare", files)
	f.Expect(err).NotTo(HaveOccurred())
	f.patchPlane("spec: {controlPlaneReleaseImage: %q}", image)
	f.beside().delete("control-plane-operator", &appsv1.Deployment{})
	f.start()
	f.awaitComponent("RolloutComplete", metav1.ConditionFalse, "set --control-plane-operator-image")
	objects := sim.Surroundings(f.Plane, sim.Files{})
	f.beside().create("control-plane-operator", objects[len(objects)-1])
	f.awaitComponent("RolloutComplete", metav1.ConditionFalse, "has no image aws-karpenter-provider-aws")
	f.Expect(f.beside().getter("karpenter", &appsv1.Deployment{})()).To(beGone)

	f.patchPlane("metadata: {annotations: {%s: mirror.example/mine}}", hosted.KarpenterImageAnnotation)
	f.Expect(f.image()).To(Equal("mirror.example/mine"))
}

func TestHyperShiftsDeploymentIsTakenOverInPlace(t *testing.T) {
	t.Parallel()
	f := newFixture(t, borrowGuest(t))
	labels := map[string]string{"app": "karpenter"}
	stock := &appsv1.Deployment{
		OwnerReferences: []metav1.OwnerReference{hcp.OwnerReference(f.Plane)},
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "karpenter", Image: "stock", Env: []corev1.EnvVar{
				{Name: "LEFT_OVER", Value: "1"}, {Name: "SYSTEM_NAMESPACE", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}}},
			}}}},
		}},
	}
	f.beside().create("karpenter", stock, asHyperShift)
	f.start()
	f.Eventually(f.image).Should(Equal(sim.ComponentImage(sim.Version, release.KarpenterComponent)))
	f.Expect(f.deployment().UID).To(Equal(stock.UID))
	f.Expect(f.deployment().Spec.Template.Spec.Containers[0].Env).NotTo(ContainElement(HaveField("Name", "LEFT_OVER")))
}

func TestAPauseHoldsKarpenterAndNewConfigsButNotTokens(t *testing.T) {
	f := setup(t)
	class, image := f.published("default"), f.image()
	f.patchPlane("{metadata: {annotations: {%s: mirror.example/mine}}, spec: {pausedUntil: 'true'}}", hosted.KarpenterImageAnnotation)
	f.expectRotation(class)
	f.setSSHConfig(sim.MachineConfig("99-worker-ssh", "other"))
	f.awaitReason("default", "ConfigPublished", "Paused")
	f.expectRotation(class)
	f.Expect(f.image()).To(Equal(image))

	f.patchPlane("spec: {pausedUntil: null}")
	f.Eventually(f.image).Should(Equal("mirror.example/mine"))
	f.Eventually(f.hash("default")).ShouldNot(Equal(hashOf(class)))
}

func TestCountsBillOnlyClaimsWhoseNodeExists(t *testing.T) {
	f := setup(t)
	f.Eventually(f.counts).Should(Equal(&hosted.Counts{}))
	requests := f.Releases.RegistryRequests.Load()
	f.inside().create("not-karpenters", &corev1.Node{})
	f.launch("joining")
	instance := f.launch("joined")
	f.Expect(f.Guest.Register(t.Context(), "joined", instance)).To(Succeed())
	f.Eventually(f.counts).Should(Equal(&hosted.Counts{Nodes: 1, NodeClaims: 2, VCPUs: 2}))

	f.inside().delete(instance.Name(), &corev1.Node{})
	f.inside().delete("joining", &karpv1.NodeClaim{})
	f.Eventually(f.counts).Should(Equal(&hosted.Counts{NodeClaims: 1}))
	f.beside().patchStatus(f.Plane.Name, f.Plane, "{autoNode: null}")
	f.Eventually(f.counts).Should(Equal(&hosted.Counts{NodeClaims: 1}))
	f.Expect(f.Releases.RegistryRequests.Load()).To(Equal(requests))
}
