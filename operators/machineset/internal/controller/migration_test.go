package controller_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

const gateOn = "--feature-gates=MachineAPIMigration=true"

// startTechPreview starts a cluster whose CRDs have the migration's fields, and two that our Go types lack:
// status.labelSelector, which later OpenShift releases have, and a made-up one in a Machine's spec.
func startTechPreview(t *testing.T) *testenv.Cluster {
	t.Helper()
	g := NewWithT(t)
	cluster, err := testenv.Start(testenv.Options{AddToScheme: sim.Kinds})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(cluster.Stop()).To(Succeed()) })
	g.Expect(sim.InstallCRDs(t.Context(), cluster, sim.TechPreview)).To(Succeed())

	const addField = `{"op":"add","value":{"type":"string"},"path":"/spec/versions/0/schema/openAPIV3Schema/properties`
	for name, patch := range map[string]string{
		"machines": `[` + addField + `/spec/properties/future"}]`,
		"machinesets": `[` + addField + `/status/properties/labelSelector"},` +
			addField + `/spec/properties/template/properties/spec/properties/future"}]`,
	} {
		crd := &apiextensionsv1.CustomResourceDefinition{Name: name + ".machine.openshift.io"}
		g.Expect(cluster.Client.Patch(t.Context(), crd, client.RawPatch(types.JSONPatchType, []byte(patch)))).To(Succeed())
	}
	g.Expect(cluster.Install(t.Context(), sim.Manifests)).To(Succeed())
	return cluster
}

func TestWithNewerCRDs(t *testing.T) {
	t.Parallel()
	cluster := startTechPreview(t)
	for name, test := range map[string]func(*world){
		"PauseFollowsTheAuthority":           pauseFollowsTheAuthority,
		"ClusterAPIIsObeyedWithTheGateOff":   clusterAPIIsObeyedWithTheGateOff,
		"Fault17_OtherWritersConditionStays": otherWritersConditionStays,
		"Fault18_LivePauseBeatsTheCache":     livePauseBeatsTheCache,
		"FieldsThatOurTypesLackAreServed":    fieldsThatOurTypesLackAreServed,
	} {
		t.Run(name, func(t *testing.T) { test(newWorldOn(t, cluster)) })
	}
}

func (w *world) setAuthority(set *machinev1.MachineSet, authority machinev1.MachineAuthority) {
	w.patchStatus(set, `{"status":{"authoritativeAPI":%q}}`, authority)
}

func (w *world) awaitPaused(set *machinev1.MachineSet, authority string) {
	w.t.Helper()
	w.Eventually(w.conditionOf(set, "Paused")).Should(And(HaveField("Status", corev1.ConditionTrue),
		HaveField("Reason", "AuthoritativeAPINotMachineAPI"), HaveField("Message", ContainSubstring(authority))))
}

func pauseFollowsTheAuthority(w *world) {
	w.start(gateOn)
	set := w.addSet("workers", 1)
	w.awaitReplicas(set, 1)
	w.Expect(w.reread(set).Status.AuthoritativeAPI).To(Equal(machinev1.MachineAuthorityMachineAPI))
	w.Expect(w.conditionOf(set, "Paused")()).To(And(HaveField("Status", corev1.ConditionFalse),
		HaveField("Reason", "AuthoritativeAPIMachineAPI"), HaveField("Severity", machinev1.ConditionSeverityInfo)))

	w.setAuthority(set, machinev1.MachineAuthorityMigrating)
	w.awaitPaused(set, "Migrating")
	w.scale(set, 3)
	w.create(sim.NewOrphan(set, "orphan"))
	w.setAuthority(set, machinev1.MachineAuthorityClusterAPI)
	w.awaitPaused(set, "ClusterAPI")
	w.Expect(w.proxy.Requests(machineWrites)).To(HaveLen(1))
	w.Expect(w.reread(set).Status).To(And(HaveField("Replicas", int32(1)), HaveField("ObservedGeneration", int64(1))))

	w.setAuthority(set, machinev1.MachineAuthorityMigrating)
	w.setAuthority(set, machinev1.MachineAuthorityMachineAPI)
	w.awaitReplicas(set, 3)
	w.Expect(w.conditionOf(set, "Paused")().Status).To(Equal(corev1.ConditionFalse))
}

func clusterAPIIsObeyedWithTheGateOff(w *world) {
	w.start()
	theirs := w.addSet("theirs", 1, func(set *machinev1.MachineSet) {
		set.Spec.AuthoritativeAPI = machinev1.MachineAuthorityClusterAPI
	})
	w.awaitPaused(theirs, "ClusterAPI")
	ours := w.addSet("ours", 1)
	w.awaitReplicas(ours, 1)
	w.Expect(w.reread(ours).Status).To(And(HaveField("AuthoritativeAPI", BeEmpty()), HaveField("Conditions", BeEmpty())))
	w.Expect(w.machineNames()).To(ConsistOf(HavePrefix("ours-")))
}

func otherWritersConditionStays(w *world) {
	set := w.addSet("workers", 0)
	w.setAuthority(set, machinev1.MachineAuthorityMachineAPI)
	w.proxy.Inject(statusWrites.Nth(1), faultproxy.Before(func(context.Context) {
		w.patchStatus(set.DeepCopy(), `{"status":{"synchronizedGeneration":1,"conditions":[`+
			`{"type":"Synchronized","status":"True","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`)
	}))
	w.start(gateOn)
	w.Eventually(w.conditionOf(set, "Paused")).ShouldNot(BeZero())
	w.Expect(w.conditionOf(set, "Synchronized")().Status).To(Equal(corev1.ConditionTrue))
	w.Expect(w.reread(set).Status.SynchronizedGeneration).To(BeEquivalentTo(1))
}

func livePauseBeatsTheCache(w *world) {
	short, long := w.addSet("short", 1), w.addSet("long", 1)
	w.create(sim.NewMember(short, "short-a"))
	w.create(sim.NewMember(long, "long-a"))
	w.start(gateOn)
	w.awaitReplicas(short, 1)
	w.awaitReplicas(long, 1)

	w.proxy.HoldWatches("machinesets")
	w.setAuthority(short, machinev1.MachineAuthorityMigrating)
	w.setAuthority(long, machinev1.MachineAuthorityMigrating)
	w.Expect(w.client.Delete(w.ctx, w.machine("short-a"))).To(Succeed())
	w.create(sim.NewMember(long, "long-b"))
	w.awaitPaused(short, "Migrating")
	w.awaitPaused(long, "Migrating")
	w.Expect(w.proxy.Requests(machineWrites)).To(BeEmpty())
}

func fieldsThatOurTypesLackAreServed(w *world) {
	set := w.addSet("workers", 0)
	w.Eventually(func() error { // until the API server has taken up the wider schema
		return w.client.Patch(w.ctx, set, testenv.MergePatch(`{"spec":{"replicas":1,"template":{"spec":{"future":"kept"}}}}`), client.FieldValidation("Strict"))
	}).Should(Succeed())
	w.start()
	w.awaitReplicas(set, 1)

	machine := &unstructured.Unstructured{}
	machine.SetGroupVersionKind(machinev1.GroupVersion.WithKind("Machine"))
	w.Expect(w.client.Get(w.ctx, client.ObjectKeyFromObject(&w.machines()[0]), machine)).To(Succeed())
	w.Expect(machine.Object["spec"]).To(HaveKeyWithValue("future", "kept"))
	var scale autoscalingv1.Scale
	w.Expect(w.client.SubResource("scale").Get(w.ctx, set, &scale)).To(Succeed())
	w.Expect(scale.Status.Selector).To(Equal(metav1.FormatLabelSelector(&set.Spec.Selector)))
}
