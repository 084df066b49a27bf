package controller_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

var overQuota = faultproxy.Refuse(apierrors.NewForbidden(machinev1.Resource("machines"), "", errors.New("exceeded quota: workers")))

func TestNewMachinesComeFromTheTemplate(t *testing.T) {
	w := newWorld(t)
	w.start()
	set := w.addSet("workers", 2, func(set *machinev1.MachineSet) {
		set.Spec.Template.Name = "not-copied"
		set.Spec.Template.Annotations = map[string]string{"example.com/team": "a"}
		set.Spec.Template.Spec.Labels = map[string]string{"example.com/for-the-node": "yes"}
	})
	w.awaitReplicas(set, 2)

	w.expectExactly(2)
	before := w.machines()
	for _, machine := range before {
		w.Expect(machine.Name).To(HavePrefix("workers-"))
		w.Expect(machine.GenerateName).To(Equal("workers-"))
		w.Expect(machine.Labels).To(Equal(set.Spec.Template.Labels))
		w.Expect(machine.Annotations).To(Equal(set.Spec.Template.Annotations))
		w.Expect(machine.Spec).To(Equal(set.Spec.Template.Spec))
		w.Expect(machine.OwnerReferences).To(ConsistOf(metav1.OwnerReference{
			APIVersion: "machine.openshift.io/v1beta1", Kind: "MachineSet", Name: "workers", UID: set.UID,
			Controller: new(true), BlockOwnerDeletion: new(true),
		}))
		w.Eventually(w.eventsOf("MachinesCreated")).Should(ContainElement(And(ContainSubstring(machine.Name), ContainSubstring("had 0 of 2"))))
	}

	w.nudge(set)
	w.Expect(w.machines()).To(Equal(before), "an edit of the template must not reach existing Machines")
	w.Expect(w.reread(set).Annotations).To(HaveKeyWithValue("machine.openshift.io/vCPU", "4"))
}

func TestASetWithTheLongestNameGetsMachines(t *testing.T) {
	w := newWorld(t)
	w.start()
	set := w.addSet("workers", 2, func(set *machinev1.MachineSet) { set.Name = strings.Repeat("n", 253) })
	w.awaitReplicas(set, 2)
	w.expectExactly(2)
}

func TestFault01_LaggingCacheMakesNoSurplus(t *testing.T) {
	w := newWorld(t)
	set := w.serve("")
	release := w.proxy.HoldWatches("machines")
	w.scale(set, 5)
	w.awaitReplicas(set, 5)

	// Stock gives up waiting for its cache after 10 s.
	w.Consistently(func() int { w.nudge(set); return w.proxy.Count(storedCreates) }, 11*time.Second, time.Second).Should(Equal(5))
	release()
	w.nudge(set)
	w.expectExactly(5)
}

func TestFault02_RefusedCreateMakesNoSurplus(t *testing.T) {
	w := newWorld(t)
	set := w.serve("")
	w.proxy.HoldWatches("machines")
	w.proxy.Inject(creates.Nth(3), overQuota)
	w.scale(set, 5)
	w.awaitReplicas(set, 5)
	w.nudge(set)
	w.expectExactly(5)
	w.Expect(w.reread(set).Status.Conditions).To(BeEmpty())
}

func TestFault03_LostReplyMakesNoSurplus(t *testing.T) {
	w := newWorld(t)
	set := w.serve("")
	w.proxy.HoldWatches("machines")
	w.proxy.Inject(creates.Nth(2), faultproxy.DropReply)
	w.scale(set, 5)
	w.awaitReplicas(set, 5)
	w.nudge(set)
	w.expectExactly(5)
}

func TestFault03_CreateStoredAfterItsRetryMakesNoSurplus(t *testing.T) {
	w := newWorld(t)
	set := w.serve("")
	deliver := make(chan struct{})
	w.proxy.Inject(creates.Nth(2), faultproxy.DropReplyAndDeliverOn(deliver))
	w.scale(set, 5)
	w.awaitReplicas(set, 5)

	close(deliver)
	w.Eventually(w.count(unanswered(creates))).Should(BeZero())
	w.nudge(set)
	w.expectExactly(5)
}

// stripSetLabel has the API server's own admission remove the selector's label from new Machines.
func (w *world) stripSetLabel(set *machinev1.MachineSet) (stop func()) {
	name := metav1.ObjectMeta{Name: w.namespace}
	binding := &admissionv1.MutatingAdmissionPolicyBinding{ObjectMeta: name, Spec: admissionv1.MutatingAdmissionPolicyBindingSpec{PolicyName: name.Name}}
	w.create(binding)
	w.create(&admissionv1.MutatingAdmissionPolicy{ObjectMeta: name, Spec: admissionv1.MutatingAdmissionPolicySpec{
		ReinvocationPolicy: admissionv1.NeverReinvocationPolicy,
		MatchConstraints: &admissionv1.MatchResources{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/metadata.name": w.namespace}},
			ResourceRules: []admissionv1.NamedRuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				APIGroups:  []string{machinev1.GroupName}, APIVersions: []string{"*"}, Resources: []string{"machines"},
			}},
		},
		Mutations: []admissionv1.Mutation{{PatchType: admissionv1.PatchTypeJSONPatch, JSONPatch: &admissionv1.JSONPatch{
			Expression: `[JSONPatch{op: "remove", path: "/metadata/labels/" + jsonpatch.escapeKey("` + sim.SetLabel + `")}]`,
		}}},
	}})
	w.Eventually(func() (map[string]string, error) {
		probe := sim.NewOrphan(set, "probe")
		err := w.client.Create(w.ctx, probe, client.DryRunAll)
		return probe.Labels, err
	}).ShouldNot(HaveKey(sim.SetLabel))
	return func() { w.Expect(w.client.Delete(w.ctx, binding)).To(Succeed()) }
}

func TestFault10_AdmissionThatStripsALabelStopsTheScaleUp(t *testing.T) {
	w := newWorld(t)
	set := w.addSet("workers", 6)
	stopStripping := w.stripSetLabel(set)
	operator := w.start()

	w.Eventually(w.conditionOf(set, "ReplicaFailure")).Should(And(
		HaveField("Reason", "NewMachineNotSelected"), HaveField("Message", ContainSubstring(sim.SetLabel))))
	w.Eventually(w.count(creates)).Should(BeNumerically(">", 2), "it must keep trying")
	w.expectExactly(1)
	w.Eventually(w.eventsOf("NewMachineNotSelected")).Should(ConsistOf(ContainSubstring(w.machineNames()[0])))

	operator.Kill()
	tried := w.proxy.Count(creates)
	w.start()
	w.Eventually(w.count(creates)).Should(BeNumerically(">", tried+1))
	w.expectExactly(1)

	stopStripping()
	w.awaitReplicas(set, 6)
	w.expectExactly(7)
	w.Expect(w.reread(set).Status.Conditions).To(BeEmpty())
}

func TestFault11_RefusedCreatesBackOffAndShowTheirCause(t *testing.T) {
	w := newWorld(t)
	set := w.serve("")
	stopRefusing := w.proxy.Inject(creates, overQuota)
	began := time.Now()
	w.scale(set, 500)
	w.Eventually(w.conditionOf(set, "ReplicaFailure")).Should(And(
		HaveField("Reason", "CreateFailed"), HaveField("Message", ContainSubstring("exceeded quota: workers"))))
	w.Eventually(w.eventsOf("ReconcileError")).Should(ContainElement(ContainSubstring("exceeded quota")))

	// Each of these wakes the controller, and none may cut its wait short.
	for i := range 40 {
		reads := w.proxy.Count(statusWrites) + w.proxy.Count(setReads)
		w.patch(set, `{"metadata":{"annotations":{"example.com/touch":"%d"}}}`, i)
		w.Eventually(func() int { return w.proxy.Count(statusWrites) + w.proxy.Count(setReads) }).Should(BeNumerically(">", reads))
	}
	sent := w.proxy.Count(creates)
	doublings := math.Log2(float64(time.Since(began))/float64(250*time.Millisecond) + 1)
	w.Expect(sent).To(BeNumerically("<=", doublings+1))

	w.scale(set, 3)
	w.nudge(set)
	stopRefusing()
	w.awaitReplicas(set, 3)
	w.Expect(w.reread(set).Status.Conditions).To(BeEmpty())
}

func TestBatchesDoubleAndStopAtAnError(t *testing.T) {
	w := newWorld(t)
	set := w.serve("")
	w.proxy.Inject(creates.After(3), overQuota)
	// The pass ends with its status write, so holding that keeps retries out of the count.
	release := make(chan struct{})
	defer close(release)
	w.proxy.Inject(statusWrites, faultproxy.HoldUntil(release))
	w.scale(set, 100)
	w.Eventually(w.count(unanswered(statusWrites))).Should(Equal(1))
	w.Expect(w.proxy.Count(creates)).To(Equal(1 + 2 + 4))
}

func TestAStuckSetBlocksNoOther(t *testing.T) {
	w := newWorld(t)
	w.start()
	release := make(chan struct{})
	defer close(release)
	w.proxy.Inject(creates.Nth(1), faultproxy.HoldUntil(release))
	w.addSet("stuck", 1)
	w.Eventually(w.count(creates)).Should(Equal(1))

	w.awaitReplicas(w.addSet("other", 3), 3)
	w.Expect(w.machineNames()).To(HaveEach(HavePrefix("other-")))
}

func TestAScaleUpStopsWhenTheSetNoLongerWantsIt(t *testing.T) {
	w := newWorld(t)
	set := w.serve("")
	release := make(chan struct{})
	w.proxy.Inject(creates.Nth(2), faultproxy.HoldUntil(release))
	w.scale(set, 300)
	w.Eventually(w.count(creates)).Should(Equal(3))
	w.scale(set, 3)
	close(release)
	w.awaitReplicas(set, 3)
	w.expectExactly(3)
}
