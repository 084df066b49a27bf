package controller_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

const (
	karpenterReady = "conditions: [{type: Ready, status: 'True', reason: Ready, message: '', lastTransitionTime: '2026-01-01T00:00:00Z'}]"
	held           = "metadata: {finalizers: [test.nodeworks.io/held]}"
	released       = "metadata: {finalizers: null}"
)

func TestAClassGivesNodesThatBootWithItsSettings(t *testing.T) {
	f := setup(t)
	f.Expect(f.boot("default").Kubelet()).To(HaveField("RegisterWithTaints", karpenter.KarpenterBaseTaints))

	f.createClass("tuned", "{kubelet: {maxPods: 120, podPidsLimit: 4096, registerWithTaints: []}}")
	class := f.published("tuned")
	f.Expect(class.Finalizers).To(ConsistOf(nodeclass.Finalizer, nodeclass.KubeletFinalizer))
	f.Expect(class.Status).To(And(HaveField("Version", sim.Version), HaveField("ReleaseImage", f.ReleaseImage)))
	f.Expect(f.ec2("tuned").Spec.AMISelectorTerms).To(Equal([]awsv1.AMISelectorTerm{{ID: sim.AMI(sim.Version, "x86_64")}, {ID: sim.AMI(sim.Version, "arm64")}}))
	payload := f.boot("tuned")
	f.Expect(payload.Kubelet()).To(And(
		HaveField("MaxPods", int32(120)), HaveField("PodPidsLimit", new(int64(4096))), HaveField("RegisterWithTaints", karpenter.KarpenterBaseTaints)))
	f.Expect(payload.File("/etc/99-worker-ssh")).To(BeEquivalentTo("key"))
	f.Expect(payload.File("/etc/kubernetes/apiserver-proxy-config/haproxy.cfg")).To(ContainSubstring("api.example.com:6443"))
	f.Expect(await[corev1.ConfigMap](f.beside(), "karpenter-kubelet-tuned").Data["config"]).To(ContainSubstring("podPidsLimit: 4096"))

	f.patchClass("tuned", "{kubelet: null, monitoring: Basic}")
	f.Eventually(func() []string { return f.published("tuned").Finalizers }).Should(ConsistOf(nodeclass.Finalizer))
	f.Expect(f.beside().getter("karpenter-kubelet-tuned", &corev1.ConfigMap{})()).To(beGone)
	f.Expect(f.ec2("tuned").Spec.Kubelet).To(BeNil())
}

func TestTheDefaultClassIsHeld(t *testing.T) {
	f := setup(t)
	before := f.published("default")
	f.patchClass("default", "{kubelet: {maxPods: 5}, subnetSelectorTerms: [{id: subnet-1}]}")
	f.Eventually(func() v1.OpenshiftEC2NodeClassSpec { return f.published("default").Spec }).Should(Equal(before.Spec))
	f.Expect(f.ec2("default").Generation).To(BeEquivalentTo(1))

	f.inside().delete("default", &v1.OpenshiftEC2NodeClass{})
	f.Eventually(func() *v1.OpenshiftEC2NodeClass { return f.published("default") }).ShouldNot(HaveField("UID", before.UID))
	f.Expect(f.hash("default")()).To(Equal(hashOf(before)))
	f.Eventually(func() map[string]string { return f.token(before).Annotations }).ShouldNot(HaveKey(expiry))
}

func TestKarpentersStatusReachesTheClassAndPrivateLink(t *testing.T) {
	f := setup(t)
	f.createClass("other", "{monitoring: Basic}")
	f.inside().patchStatus("default", f.ec2("default"), `{%s, subnets: [{id: subnet-b, zone: z}], securityGroups: [{id: sg-1, name: workers}], capacityReservations: [
		{id: cr-1, availabilityZone: z, instanceType: m5.large, ownerID: '123456789012', instanceMatchCriteria: targeted, reservationType: capacity-block, state: expiring}]}`,
		karpenterReady)
	f.inside().patchStatus("other", f.ec2("other"), "{subnets: [{id: subnet-b, zone: z}, {id: subnet-a, zone: z}]}")
	status := f.awaitReason("default", v1.ConditionReady, "Ready").Status
	f.Expect(status.SecurityGroups).To(Equal([]v1.SecurityGroup{{ID: "sg-1", Name: "workers"}}))
	f.Expect(status.CapacityReservations).To(Equal([]v1.CapacityReservation{{
		ID: "cr-1", AvailabilityZone: "z", InstanceType: "m5.large", OwnerID: "123456789012", InstanceMatchCriteria: "Targeted", ReservationType: "CapacityBlock", State: "Expiring",
	}}))
	subnets := func() string { return await[corev1.ConfigMap](f.beside(), "karpenter-subnets").Data["subnetIDs"] }
	f.Eventually(subnets).Should(Equal(`["subnet-a","subnet-b"]`))

	f.inside().delete("other", &v1.OpenshiftEC2NodeClass{})
	f.Eventually(subnets).Should(Equal(`["subnet-b"]`))
	f.inside().patchStatus("default", f.ec2("default"), "{subnets: null}")
	f.Eventually(f.beside().getter("karpenter-subnets", &corev1.ConfigMap{})).Should(beGone)
}

func TestFault03ADeletedClassLeavesNoLiveToken(t *testing.T) {
	f := setup(t)
	f.createClass("old", "{kubelet: {maxPods: 120}}")
	class := f.published("old")
	f.inside().patch("old", &awsv1.EC2NodeClass{}, held)
	f.inside().delete("old", &v1.OpenshiftEC2NodeClass{})
	f.Eventually(func() *awsv1.EC2NodeClass { return f.ec2("old") }).ShouldNot(HaveField("DeletionTimestamp", BeNil()))
	f.Consistently(f.inside().getter("old", &v1.OpenshiftEC2NodeClass{}), quiet).Should(Succeed())

	f.inside().patch("old", &awsv1.EC2NodeClass{}, released)
	f.Eventually(f.inside().getter("old", &v1.OpenshiftEC2NodeClass{})).Should(beGone)
	f.Expect(f.token(class).Annotations).To(HaveKey(expiry))
	f.Expect(f.beside().getter(userDataName(class), &corev1.Secret{})()).To(beGone)
	f.Expect(f.beside().getter("karpenter-kubelet-old", &corev1.ConfigMap{})()).To(beGone)
	f.Expect(f.token(f.published("default")).Annotations).NotTo(HaveKey(expiry))
}

func TestFault10TheClustersTagsReachTheEC2NodeClass(t *testing.T) {
	f := setup(t)
	f.createClass("tagged", "{tags: {team: mine, tier: mine}}")
	f.Expect(meta.FindStatusCondition(f.published("tagged").Status.Conditions, v1.ConditionTagConflict)).To(BeNil())
	f.settle()
	f.patchPlane("spec: {platform: {aws: {resourceTags: [%s]}}}",
		"{key: team, value: theirs}, {key: tier, value: theirs, overridePolicy: Allow}, {key: kubernetes.io/cluster/x, value: owned}")
	f.awaitReason("tagged", v1.ConditionTagConflict, v1.ReasonTagConflictDetected, "used for team;")
	f.Expect(f.ec2("tagged").Spec.Tags).To(Equal(map[string]string{"team": "theirs", "tier": "mine"}))

	f.patchPlane("spec: {platform: {aws: {resourceTags: [{key: site, value: west}]}}}")
	f.awaitReason("tagged", v1.ConditionTagConflict, v1.ReasonNoTagConflict)
	f.Expect(f.ec2("tagged").Spec.Tags).To(Equal(map[string]string{"team": "mine", "tier": "mine", "site": "west"}))
}

func TestASpecThatKarpenterRefusesPublishesNoNewConfig(t *testing.T) {
	f := setup(t)
	f.createClass("tuned", "{kubelet: {maxPods: 120}}")
	class, before := f.published("tuned"), f.ec2("tuned")

	f.patchClass("tuned", "{kubelet: {maxPods: 50}, blockDeviceMappings: [{deviceName: /dev/xvdb}]}")
	f.Eventually(func() *corev1.SecretList {
		var tokens corev1.SecretList
		f.Expect(management.Client.List(t.Context(), &tokens, client.InNamespace(f.Namespace))).To(Succeed())
		tokens.Items = slices.DeleteFunc(tokens.Items, func(s corev1.Secret) bool {
			return !strings.HasPrefix(s.Name, "token-tuned") || !(ignition.Generation{Token: &s}).Built()
		})
		return &tokens
	}).Should(HaveField("Items", HaveLen(2)), "the new config must be ready to publish")
	f.awaitReason("tuned", v1.ConditionReady, v1.ReasonInvalidInput, "spec.blockDeviceMappings[0].ebs")
	f.settle()
	f.Expect(f.ec2("tuned").Spec).To(Equal(before.Spec))
	f.expectRotation(class)

	f.patchClass("tuned", "{blockDeviceMappings: null}")
	f.Expect(hashOf(f.published("tuned"))).NotTo(Equal(hashOf(class)))
}

func TestABadSpecChangesNothingButTheToken(t *testing.T) {
	f := setup(t)
	f.createClass("tuned", "{kubelet: {maxPods: 120}}")
	class, before := f.published("tuned"), f.ec2("tuned")

	f.patchClass("tuned", "{monitoring: Detailed, kubelet: {maxPods: 50, podPidsLimit: many}}")
	f.awaitReason("tuned", v1.ConditionReady, v1.ReasonInvalidInput, "spec.kubelet.podPidsLimit")
	f.Expect(f.ec2("tuned").Spec).To(Equal(before.Spec))
	f.expectRotation(class)

	// The class's CRD takes a mapping without a volume, and Karpenter's does not.
	before = f.ec2("tuned")
	f.patchClass("tuned", "{kubelet: {maxPods: 120, podPidsLimit: null}, blockDeviceMappings: [{deviceName: /dev/xvdb}]}")
	f.awaitReason("tuned", v1.ConditionReady, v1.ReasonInvalidInput, "spec.blockDeviceMappings[0].ebs")
	f.Expect(f.ec2("tuned").Spec).To(Equal(before.Spec))
	f.expectRotation(class)
	f.Eventually(f.events).Should(ContainSubstring("Warning InvalidInput"))
	f.Expect(f.events()).NotTo(ContainSubstring(encoded(f.userData("tuned").Token())))
}

func TestTheE2EOverrideLeavesClassesAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, borrowGuest(t))
	f.patchPlane("metadata: {annotations: {hypershift.openshift.io/karpenter-core-e2e-override: 'true'}}")
	f.start()
	f.Eventually(f.counts).ShouldNot(BeNil())
	f.createClass("theirs", "{monitoring: Basic}")
	f.Consistently(func() int { return f.toGuest.Count(faultproxy.WritesTo("openshiftec2nodeclasses", "ec2nodeclasses")) }, quiet).Should(BeZero())

	f.patchPlane("metadata: {annotations: {hypershift.openshift.io/karpenter-core-e2e-override: null}}")
	f.published("default")
	f.published("theirs")
}

func TestASettledClusterGetsNoWriteAndARestartChangesNothing(t *testing.T) {
	f := setup(t)
	f.createClass("pinned", "{version: "+sim.Version+", kubelet: {maxPods: 120}}")
	f.published("pinned")
	f.rollOut()
	f.settle()
	snapshot := func() string {
		text, err := json.Marshal([]any{f.ec2("default"), f.ec2("pinned"), f.published("default"), f.token(f.published("pinned")), f.deployment(), f.component()})
		f.Expect(err).NotTo(HaveOccurred())
		return string(text)
	}
	before, writes, requests := snapshot(), len(f.writes()), f.Releases.RegistryRequests.Load()
	f.patchPlane("metadata: {annotations: {unrelated: change}}")
	f.Consistently(f.writes, 2*quiet).Should(HaveLen(writes))
	f.Expect(f.Releases.RegistryRequests.Load()).To(Equal(requests))

	statusWrites := func() int {
		return f.toGuest.Count(faultproxy.WritesTo("openshiftec2nodeclasses/status")) +
			f.toManagement.Count(faultproxy.WritesTo("hostedcontrolplanes/status", "controlplanecomponents/status"))
	}
	reported := statusWrites()
	f.restart()
	f.Eventually(func() int { return len(f.writes()) }).Should(BeNumerically(">", writes))
	f.settle()
	f.Expect(snapshot()).To(Equal(before))
	f.Expect(statusWrites()).To(Equal(reported))
}
