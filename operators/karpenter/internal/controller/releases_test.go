package controller_test

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

func (f *fixture) publish(version string) string {
	image, err := f.Releases.Publish(version)
	f.Expect(err).NotTo(HaveOccurred())
	return image
}

func (f *fixture) recordUpdate(version string, state configv1.UpdateState) {
	sim.RecordUpdate(f.Plane, version, state)
	f.Expect(f.SetStatus(f.t.Context(), f.Plane.Status)).To(Succeed())
}

func (f *fixture) ami(name string) string { return f.ec2(name).Spec.AMISelectorTerms[0].ID }

func TestFault06AnUnpinnedClassWaitsForTheUpgradeToEnd(t *testing.T) {
	const next = "4.22.0"
	f := setup(t)
	class := f.published("default")
	f.patchPlane("spec: {releaseImage: %q}", f.publish(next))
	f.awaitReason("default", v1.ConditionConfigPublished, v1.ReasonUpgradeInProgress)
	f.recordUpdate(next, configv1.PartialUpdate)
	f.setSSHConfig(sim.MachineConfig("99-worker-ssh", "upgraded"))
	f.restart()
	f.expectRotation(class)
	f.createClass("late", "{monitoring: Basic}")
	f.Expect([]string{f.ami("default"), f.ami("late")}).To(HaveEach(sim.AMI(sim.Version, "x86_64")))
	f.Expect(f.hash("default")()).To(Equal(hashOf(class)))
	f.Expect(f.awaitReason("default", v1.ConditionConfigPublished, v1.ReasonUpgradeInProgress).Status.Version).To(Equal(sim.Version))

	f.recordUpdate(next, configv1.CompletedUpdate)
	f.Expect(f.published("default").Status.Version).To(Equal(next))
	f.Expect(f.ami("default")).To(Equal(sim.AMI(next, "x86_64")))
	f.Expect(f.hash("default")()).NotTo(Equal(hashOf(class)))
}

func TestFault13APinnedClassOutlivesTheUpdateService(t *testing.T) {
	f := setup(t)
	image := f.publish("4.20.5")
	f.createClass("pinned", "{version: 4.20.5}")
	class := f.published("pinned")
	f.Expect(f.ami("pinned")).To(Equal(sim.AMI("4.20.5", "x86_64")))

	f.Releases.GraphDown.Store(true)
	f.restart()
	f.expectRotation(class)
	f.patchClass("pinned", "{monitoring: Basic}")
	f.Expect(f.awaitReason("pinned", v1.ConditionVersionResolved, v1.ReasonVersionResolved).Status.ReleaseImage).To(Equal(image))

	f.publish("4.20.6")
	f.patchClass("pinned", "{version: 4.20.6}")
	f.Expect(f.awaitReason("pinned", v1.ConditionReady, v1.ReasonResolutionFailed, "503").Status.Version).To(Equal("4.20.5"))
	f.expectRotation(class)
	f.Releases.GraphDown.Store(false)
	f.Expect(f.published("pinned").Status.Version).To(Equal("4.20.6"))
}

func TestVersionsThatCannotBeAreRefusedAndSkewIsOnlyReported(t *testing.T) {
	f := setup(t)
	f.publish("4.17.1")
	f.createClass("pinned", "{version: 4.17.1}")
	f.published("pinned")
	f.awaitReason("pinned", v1.ConditionSupportedVersionSkew, v1.ReasonUnsupportedSkew)
	for version, phrase := range map[string]string{"4.22.0": "later minor", "4.16.0": "earlier minor", "4.18.9": "channel fast-4.18 has no release"} {
		f.patchClass("pinned", "{version: "+version+"}")
		f.awaitReason("pinned", v1.ConditionVersionResolved, v1.ReasonResolutionFailed, phrase)
	}
	f.Expect(f.ec2("pinned").Generation).To(BeEquivalentTo(1))
}

func TestFault14NodesJoinAndGoWhileTheRegistryIsDown(t *testing.T) {
	f := setup(t)
	class := f.published("default")
	f.rollOut()
	before := f.component().Status
	f.Releases.RegistryDown.Store(true)
	f.restart()
	f.awaitReason("default", v1.ConditionConfigPublished, v1.ReasonReleaseUnavailable, "503")
	f.expectRotation(class)

	instance := f.launch("joining")
	f.awaitApproval(f.apply(sim.ClientApplication(instance)))
	f.Expect(f.Guest.Register(t.Context(), "joining", instance)).To(Succeed())
	f.Eventually(f.counts).Should(HaveField("Nodes", int32(1)))
	f.Expect(f.component().Status).To(Equal(before))
	f.beside().patchStatus("karpenter", &appsv1.Deployment{}, "{availableReplicas: 0}")
	f.awaitComponent("Available", metav1.ConditionFalse, "")
	f.rollOut()
	f.Expect(f.component().Status.Version).To(Equal(sim.Version))

	f.beside().delete(f.Plane.Name, f.Plane)
	f.Eventually(f.beside().getter(f.Plane.Name, f.Plane)).Should(beGone)
}
