package controller_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
)

func (f *fixture) setSSHConfig(config string) {
	f.beside().patch("ignition-config-worker-ssh", &corev1.ConfigMap{}, "data: {config: %q}", config)
}

func TestFault01ARotatedTokenReachesAnIdleClustersEC2NodeClass(t *testing.T) {
	f := setup(t)
	f.settle()
	class := f.published("default")
	for range 3 {
		f.expectRotation(class)
	}
	f.Expect(f.hash("default")()).To(Equal(hashOf(class)))
	f.Expect(await[corev1.Secret](f.beside(), userDataName(class)).Data["value"]).To(BeEquivalentTo(f.userData("default")))
	f.boot("default")
}

func TestFault02GuardsFollowTheirInputs(t *testing.T) {
	f := setup(t)
	class := f.published("default")
	for guard, change := range map[string]func(){
		"pull-secret-hash": func() {
			f.beside().patch("pull-secret", &corev1.Secret{}, "data: {.dockerconfigjson: %s}", encoded(string(f.Releases.PullSecret())+"\n"))
		},
		"additional-trust-bundle-hash": func() {
			f.beside().patch("user-ca-bundle", &corev1.ConfigMap{}, "data: {ca-bundle.crt: %q}", f.Releases.TrustBundle()+"\n")
		},
		"hc-configuration-hash": func() {
			f.beside().patch("machine-config-server", &corev1.ConfigMap{}, "data: {configuration-hash: feedface}")
		},
	} {
		before := f.token(class).Data[guard]
		change()
		f.Eventually(func() []byte { return f.token(class).Data[guard] }).ShouldNot(Equal(before), guard)
	}
	// A server that starts afresh checks the guards again.
	f.Expect(f.Ignition.Restart(t.Context())).To(Succeed())
	f.boot("default")
	f.Expect(f.ec2("default").Generation).To(BeEquivalentTo(1))
}

func TestFault05ARevertedChangeGetsItsTokenBack(t *testing.T) {
	f := setup(t)
	first := f.published("default")
	original := f.userData("default")
	f.setSSHConfig(sim.MachineConfig("99-worker-ssh", "other"))
	f.Eventually(func() map[string]string { return f.token(first).Annotations }).Should(HaveKey(expiry))
	f.Eventually(f.beside().getter(userDataName(first), &corev1.Secret{})).Should(beGone)
	second := f.published("default")
	f.Expect(f.boot("default").File("/etc/99-worker-ssh")).To(BeEquivalentTo("other"))

	f.setSSHConfig(sim.MachineConfig("99-worker-ssh", "key"))
	f.Eventually(func() map[string]string { return f.token(second).Annotations }).Should(HaveKey(expiry))
	f.Expect(f.userData("default")).To(Equal(original))
	f.Expect(f.token(first).Annotations).NotTo(HaveKey(expiry))
}

func TestFault15ARejectedPayloadIsReportedAndNotPublished(t *testing.T) {
	f := setup(t)
	class := f.published("default")
	f.inside().patchStatus("default", f.ec2("default"), "{%s}", karpenterReady)
	f.awaitReason("default", v1.ConditionReady, "Ready")

	f.setSSHConfig(strings.Replace(sim.MachineConfig("99-worker-ssh", "key"), "/etc/", "relative/", 1))
	rejected := f.awaitReason("default", v1.ConditionReady, v1.ReasonPayloadRejected, "InvalidConfig: a MachineConfig is faulty")
	f.Expect(rejected.Status.Conditions).To(ContainElement(And(HaveField("Type", v1.ConditionReady), HaveField("Status", metav1.ConditionFalse))))
	f.Expect(f.hash("default")()).To(Equal(hashOf(class)))
	f.expectRotation(class)

	f.setSSHConfig(sim.MachineConfig("99-worker-ssh", "key"))
	f.awaitReason("default", v1.ConditionReady, "Ready")
	f.beside().patch(sim.TokenSecretName(class), &corev1.Secret{}, "stringData: {reason: InvalidConfig, message: it is gone}")
	f.awaitReason("default", v1.ConditionReady, v1.ReasonPayloadRejected, "it is gone")
}

func TestANewConfigWaitsForItsPayloadAndReplacesNodesOnce(t *testing.T) {
	f := setup(t)
	f.createClass("tuned", "{kubelet: {maxPods: 120}}")
	f.published("tuned")
	f.Ignition.Pause()
	f.patchClass("tuned", "{kubelet: {maxPods: 50}}")
	f.awaitReason("tuned", v1.ConditionConfigPublished, v1.ReasonPayloadPending)
	f.restart()
	f.Consistently(func() int64 { return f.ec2("tuned").Generation }, quiet).Should(BeEquivalentTo(1))

	f.Expect(f.Ignition.Restart(t.Context())).To(Succeed())
	f.published("tuned")
	f.Expect(f.ec2("tuned")).To(And(HaveField("Generation", int64(2)), HaveField("Spec.Kubelet", HaveKeyWithValue("maxPods", HaveField("Raw", MatchJSON("50"))))))
	f.Expect(f.boot("tuned").Kubelet()).To(HaveField("MaxPods", int32(50)))
}

func TestLostSecretsAndAnnotationsCostNoNode(t *testing.T) {
	f := setup(t)
	class := f.published("default")
	original := f.userData("default")
	f.inside().patch("default", &v1.OpenshiftEC2NodeClass{}, "metadata: {annotations: {%s: null}}", nodeclass.HashAnnotation)
	f.beside().delete(userDataName(class), &corev1.Secret{})
	f.Expect(await[corev1.Secret](f.beside(), userDataName(class)).Data["value"]).To(BeEquivalentTo(original))
	f.Eventually(func() string { return hashOf(f.published("default")) }).Should(Equal(hashOf(class)))

	for _, lose := range []func(){
		func() { f.beside().delete(sim.TokenSecretName(class), &corev1.Secret{}) },
		func() { f.beside().patch(sim.TokenSecretName(class), &corev1.Secret{}, "data: {token: null}") },
	} {
		lost := f.userData("default").Token()
		lose()
		f.Eventually(func() string { return f.userData("default").Token() }).ShouldNot(Equal(lost))
		f.Expect(f.hash("default")()).To(Equal(hashOf(class)))
		f.Eventually(func() (sim.Payload, error) { return sim.FetchPayload(t.Context(), string(f.userData("default"))) }).ShouldNot(BeZero())
	}
}
