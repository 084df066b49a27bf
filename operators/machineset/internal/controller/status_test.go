package controller_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func TestStatusCountsMembers(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b", "c")
	w.provision("a")
	w.patch(w.machine("b"), `{"metadata":{"labels":{"machine.openshift.io/cluster-api-machine-role":null}}}`)
	w.patchStatus(w.machine("c"), `{"status":{"nodeRef":{"name":"no-such-node"}}}`)
	w.Eventually(w.statusOf(set)).Should(Equal(machinev1.MachineSetStatus{
		Replicas: 3, FullyLabeledReplicas: 2, ReadyReplicas: 1, AvailableReplicas: 1, ObservedGeneration: 1,
	}))
	var scale autoscalingv1.Scale
	w.Expect(w.client.SubResource("scale").Get(w.ctx, set, &scale)).To(Succeed())
	w.Expect(scale.Status.Replicas).To(BeEquivalentTo(3))
}

func TestANewGenerationComesWithItsOwnCounts(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a")
	w.scale(set, 3)
	w.awaitReplicas(set, 3)
	var written machinev1.MachineSet
	w.Expect(json.Unmarshal(w.proxy.Requests(statusWrites)[1].Body, &written)).To(Succeed())
	w.Expect(written.Status).To(And(HaveField("ObservedGeneration", int64(2)), HaveField("Replicas", int32(3))))
}

func TestAFailedMachineCountsAndIsReported(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b")
	w.fail("b")
	w.Eventually(w.conditionOf(set, "MachinesFailed")).Should(HaveField("Message", And(HavePrefix("1 of 2"), HaveSuffix("b (no such AMI)"))))
	w.Expect(w.proxy.Requests(machineWrites)).To(BeEmpty())

	w.Expect(w.client.Delete(w.ctx, w.machine("b"))).To(Succeed())
	w.Eventually(w.statusOf(set)).Should(And(HaveField("Conditions", BeEmpty()), HaveField("Replicas", int32(2))))
}

func TestAnInvalidSetIsExplainedAndLeftAlone(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a")
	for _, invalid := range []struct{ spec, field string }{
		{`{"replicas":2000000}`, "spec.replicas"},
		{`{"replicas":2,"template":{"metadata":{"labels":{"` + sim.SetLabel + `":"other"}}}}`, "spec.template.metadata.labels"},
		{`{"selector":{"matchExpressions":[{"key":"a","operator":"Sideways"}]}}`, "spec.selector.matchExpressions[0].operator"},
		{`{"selector":{"matchLabels":null,"matchExpressions":null}}`, "spec.selector: Required"},
	} {
		w.patch(set, `{"spec":%s}`, invalid.spec)
		w.Eventually(w.conditionOf(set, "InvalidSpec")).Should(And(
			HaveField("Reason", "InvalidConfiguration"), HaveField("Message", ContainSubstring(invalid.field))))
	}
	w.Expect(w.proxy.Requests(machineWrites)).To(BeEmpty())
	w.awaitReplicas(w.addSet("valid", 1), 1)

	w.patch(set, `{"spec":{"selector":{"matchLabels":{%[1]q:"workers"}},"template":{"metadata":{"labels":{%[1]q:"workers"}}}}}`, sim.SetLabel)
	w.awaitReplicas(set, 2)
	w.Expect(w.reread(set).Status.Conditions).To(BeEmpty())
}

func TestASettledClusterGetsNoRequest(t *testing.T) {
	w := newWorld(t)
	set := w.addSet("workers", 2)
	w.create(sim.NewMember(set, "a"))
	w.create(sim.NewMember(set, "b"))
	w.provision("a", "b")
	first := w.start()
	w.Eventually(w.statusOf(set)).Should(HaveField("AvailableReplicas", int32(2)))
	w.Expect(first.Stop()).To(Succeed())

	w.proxy = w.newProxy()
	w.start()
	// One patch that changes nothing shows the new process that this CRD has no status.labelSelector.
	anyButWatches := func(r faultproxy.Request) bool { return r.Resource != "" && r.Verb != "watch" }
	w.Eventually(w.proxy.Requests).WithArguments(faultproxy.Match(anyButWatches)).Should(ConsistOf(
		And(HaveField("Resource", "machinesets/status"), HaveField("Code", http.StatusOK))))
	w.patchStatus(sim.NewNode(w.nodeOf("a")), `{"status":{"nodeInfo":{"kernelVersion":"6.12"}}}`)
	w.patchStatus(w.machine("a"), `{"status":{"addresses":[{"type":"InternalIP","address":"192.0.2.1"}]}}`)
	w.patch(set, `{"metadata":{"annotations":{"example.com/touch":"1"}}}`)
	w.Consistently(func() []faultproxy.Request { return w.proxy.Requests(anyButWatches) }, time.Second).Should(HaveLen(1))
}

func TestFault15_CountsFollowTheNode(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b")
	awaitReady := func(count int32) {
		w.Eventually(w.statusOf(set)).Should(And(HaveField("ReadyReplicas", count), HaveField("AvailableReplicas", count)))
	}
	w.provision("a", "b")
	awaitReady(2)
	w.Expect(sim.SetReady(w.ctx, w.client, w.nodeOf("a"), corev1.ConditionUnknown)).To(Succeed())
	awaitReady(1)
	w.Expect(w.client.Delete(w.ctx, sim.NewNode(w.nodeOf("b")))).To(Succeed())
	awaitReady(0)
	w.Expect(sim.SetReady(w.ctx, w.client, w.nodeOf("a"), corev1.ConditionTrue)).To(Succeed())
	awaitReady(1)
}

func TestFault16_AvailabilityComesWithNoEvent(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b", "never-ready")
	w.patch(set, `{"spec":{"minReadySeconds":30}}`)
	w.awaitReplicas(set, 3)
	readySince := time.Now().Add(-25 * time.Second).Truncate(time.Second)
	for _, name := range []string{"a", "b"} {
		node := sim.NewNode(w.nodeOf(name))
		node.Status.Conditions[0].LastTransitionTime = metav1.NewTime(readySince)
		w.Expect(sim.Provision(w.ctx, w.client, w.machine(name), node)).To(Succeed())
	}
	w.Eventually(w.statusOf(set)).Should(HaveField("AvailableReplicas", int32(2)))
	w.Expect(time.Since(readySince)).To(BeNumerically(">", 30*time.Second), "available too early")
}
