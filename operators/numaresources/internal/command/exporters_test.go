package command_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/schedulerobjects"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/platform"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func TestExportersOnPlainKubernetes(t *testing.T) {
	f := newFixture(t)
	crd, err := rte.TopologyCRD()
	f.must(err)
	f.delete(crd)
	f.Eventually(f.gone(crd)).Should(BeTrue())
	f.start("--pool-label=example.com/pool")
	instance := f.exporters("{logLevel: Debug, nodeGroups: [{poolName: GPU_Large, config: {tolerations: [{key: gpu, operator: Exists}]}}]}")

	daemonSet := await(f, &appsv1.DaemonSet{ObjectMeta: named(f.namespace, rte.ComponentName(instance.Name, "GPU_Large"))})
	f.Expect(metav1.IsControlledBy(daemonSet, instance)).To(BeTrue())
	f.Expect(daemonSet.Spec.Template.Spec).To(And(
		HaveField("NodeSelector", map[string]string{"example.com/pool": "GPU_Large"}),
		HaveField("Tolerations", ConsistOf(HaveField("Key", "gpu"))),
		HaveField("Containers", ConsistOf(HaveField("Args", ContainElement("-v=4")))),
	))
	f.Expect(await(f, crd).OwnerReferences).To(BeEmpty())
	egress := await(f, &networkingv1.NetworkPolicy{ObjectMeta: named(f.namespace, "rte-egress-to-api-server")})
	f.Expect(egress.Spec.Egress[0].Ports).To(ContainElement(networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP)}))

	f.reportDaemonSet(daemonSet, 2, 2)
	status := await(f, instance, available(), hasCondition("Upgradeable", "True", "", "")).Status
	name := numav1.NamespacedName{Namespace: f.namespace, Name: daemonSet.Name}
	f.Expect(status.DaemonSets).To(ConsistOf(name))
	f.Expect(status.NodeGroups).To(ConsistOf(numav1.NodeGroupStatus{PoolName: "GPU_Large", DaemonSet: name, Config: numav1.NodeGroupConfig{
		PodsFingerprinting: "EnabledExclusiveResources", InfoRefreshMode: "Periodic", InfoRefreshPeriod: "10s", InfoRefreshPause: "Disabled",
		Tolerations: daemonSet.Spec.Template.Spec.Tolerations,
	}}))
	f.Expect(status.RelatedObjects).To(ContainElements(
		numav1.RelatedObject{Resource: "namespaces", Name: f.namespace},
		numav1.RelatedObject{Group: "apps", Resource: "daemonsets", Namespace: f.namespace, Name: daemonSet.Name},
	))
	f.Expect(status.Conditions[:5]).To(HaveExactElements(HaveField("Type", "Available"), HaveField("Type", "Upgradeable"),
		HaveField("Type", "Progressing"), HaveField("Type", "Degraded"), HaveField("Type", "MachineConfigPoolPaused")))

	f.patch(instance, "spec: {nodeGroups: [{poolName: GPU_Large}]}")
	await(f, daemonSet, HaveField("Spec.Template.Spec.Tolerations", BeEmpty()))
}

func TestSettledClusterGetsNoWriteAndDriftIsRepaired(t *testing.T) {
	f := newFixture(t)
	f.openShift("4.17.3", "worker")
	f.start("--enable-mcp-conds-fwd")
	instance, scheduler := f.exporters("nodeGroups: [{poolName: worker}]"), f.scheduler("{}")
	f.rollOut("worker")
	f.rollOutScheduler()
	await(f, instance, available(), HaveField("Status.MachineConfigPools", ConsistOf(HaveField("Conditions", ContainElement(HaveField("Type", "Updated"))))))
	await(f, scheduler, available())
	f.awaitPool("worker", machineConfig("worker").Name, true)
	f.expectNoWrites(func() {})

	f.operator.Kill()
	before, version := len(f.writes()), await(f, f.daemonSet("worker")).ResourceVersion
	f.start("--enable-mcp-conds-fwd")
	f.settle()
	seen := map[string]bool{}
	for _, write := range f.writes()[before:] {
		f.Expect(write.Resource).NotTo(HavePrefix("numaresources"))
		f.Expect(seen).NotTo(HaveKey(write.Resource+write.Name), "one apply for each object")
		seen[write.Resource+write.Name] = true
	}
	f.Expect(await(f, f.daemonSet("worker")).ResourceVersion).To(Equal(version))

	manifests, err := rte.NewManifests(platform.OpenShift, f.namespace)
	f.must(err)
	objects, err := schedulerobjects.Render(schedulerobjects.Input{Namespace: f.namespace})
	f.must(err)
	for _, object := range slices.Concat(manifests.AccessObjects(), manifests.NetworkObjects(), objects.All(), []client.Object{f.configMap("worker"), f.daemonSet("worker")}) {
		uid := await(f, object).GetUID()
		f.delete(object)
		await(f, object, WithTransform(client.Object.GetUID, Not(Equal(uid))))
	}

	daemonSet := f.daemonSet("worker")
	f.patch(daemonSet, "{metadata: {labels: {team: telco}}, spec: {template: {spec: {priorityClassName: other}}}}")
	await(f, daemonSet, HaveField("Spec.Template.Spec.PriorityClassName", "system-node-critical"), HaveField("Labels", HaveKey("team")))
}

func TestFault19NotAvailableUntilTheRolloutIsSeenAndDone(t *testing.T) {
	f := newFixture(t)
	f.start()
	instance := f.exporters("nodeGroups: [{poolName: worker}]")
	expectUpdating := func() {
		t.Helper()
		f.settle()
		f.Expect(live(f, instance)()).To(And(progressing("DaemonSetIsUpdating", "numaresourcesoperator-worker"), HaveField("Status.DaemonSets", BeEmpty())))
	}
	await(f, f.daemonSet("worker"))
	expectUpdating() // Nobody has counted its nodes, so 0 of 0 are ready.
	f.rollOut("worker")
	await(f, instance, available())

	f.patch(instance, "spec: {logLevel: Debug}")
	expectUpdating() // The counts are for the old spec.
	f.reportDaemonSet(f.daemonSet("worker"), 1, 2)
	expectUpdating() // All are ready, but one is old.
	f.reportDaemonSet(f.daemonSet("worker"), 2, 1)
	expectUpdating()
	f.rollOut("worker")
	await(f, instance, available())
}

func TestBadInputChangesNothingThatRuns(t *testing.T) {
	f := newFixture(t)
	f.start()
	instance := f.exporters("nodeGroups: [{poolName: a}]")
	f.rollOut("a")
	await(f, instance, available())
	before := len(f.writes())
	for spec, want := range map[string]OmegaMatcher{
		"{nodeGroups: [{poolName: b}, {}]}":                                 degraded("ValidationErrorUnderNodeGroups", "spec.nodeGroups[1]: set exactly one"),
		"{nodeGroups: [{poolName: b, config: {infoRefreshPeriod: often}}]}": degraded("ValidationErrorUnderNodeGroups", "infoRefreshPeriod"),
		"{imageSpec: other}":                           degraded("CustomUserImage", "spec.imageSpec"),
		"{podExcludes: [{namespace: '*', name: '['}]}": degraded("InvalidSpec", "spec.podExcludes[0]"),
	} {
		f.replaceSpec(instance, spec)
		await(f, instance, want, HaveField("Status.DaemonSets", HaveLen(1)))
	}
	f.Expect(f.writes()[before:]).To(HaveEach(HaveField("Resource", HavePrefix("numaresourcesoperators"))))
	f.Eventually(f.eventsOn(instance)).Should(ContainElement(And(HaveField("Type", "Warning"), HaveField("Reason", "CustomUserImage"))))

	// Only the server can judge a toleration. The other group is served meanwhile.
	f.replaceSpec(instance, "{nodeGroups: [{poolName: a, config: {tolerations: [{key: k, effect: Never}]}}, {poolName: b}]}")
	f.rollOut("b")
	await(f, instance, degraded("ValidationErrorUnderNodeGroups", "tolerations[0].effect"), HaveField("Status.NodeGroups", ConsistOf(HaveField("PoolName", "b"))))
	f.Expect(await(f, f.daemonSet("a")).Generation).To(BeEquivalentTo(1))
}

func TestPauseAndClusterDefinedAPI(t *testing.T) {
	f := newFixture(t)
	instance, scheduler := f.exporters("nodeGroups: [{poolName: a}]"), f.scheduler("{}")
	f.patch(instance, "metadata: {annotations: {config.numa-operator.openshift.io/nrt-api-definition: cluster}}")
	pause := func(value string) {
		for _, object := range []client.Object{instance, scheduler} {
			f.patch(object, "metadata: {annotations: {config.numa-operator.openshift.io/pause-reconciliation: "+value+"}}")
		}
	}
	pause("enabled")
	f.start()
	f.settle()
	f.Expect(f.writes()).To(BeEmpty())

	pause("null")
	await(f, f.daemonSet("a"))
	await(f, f.deployment())
	f.Expect(f.proxy.Requests(faultproxy.WritesTo("customresourcedefinitions"))).To(BeEmpty())
}

func TestAnotherExportersRoleIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	role := &rbacv1.ClusterRole{ObjectMeta: named("", "rte")}
	f.create(role)
	f.start()
	instance := f.exporters("nodeGroups: [{poolName: a}]")
	await(f, instance, degraded("InternalError", "did not create"))
	f.Expect(await(f, role).Rules).To(BeEmpty())
	f.Expect(f.gone(f.daemonSet("a"))()).To(BeTrue())

	f.delete(role)
	await(f, f.daemonSet("a"))
}

func TestFailedWritesAndACrashEndInTheSameState(t *testing.T) {
	f := newFixture(t)
	instance := f.exporters("nodeGroups: [{poolName: a}, {poolName: b}]")
	mend := f.proxy.Inject(faultproxy.WritesTo("daemonsets").After(1), faultproxy.Refuse(apierrors.NewServiceUnavailable("etcd is down")))
	noStatus := f.proxy.Inject(func(r faultproxy.Request) bool {
		return faultproxy.Writes(r) && strings.HasPrefix(r.Resource, "numaresourcesoperators")
	}, faultproxy.Refuse(apierrors.NewServiceUnavailable("etcd is down")))
	f.start()
	await(f, f.daemonSet("a"))
	f.operator.Kill()
	noStatus()

	// No status says where the first DaemonSet went, and the next operator would choose elsewhere.
	f.start("--operand-namespace=" + cluster.NewNamespace(t))
	await(f, instance, degraded("InternalError", "etcd is down"))
	mend()
	f.rollOut("a", "b")
	await(f, instance, available())
	var all appsv1.DaemonSetList
	f.must(cluster.Client.List(f.ctx, &all))
	f.Expect(all.Items).To(HaveLen(2))
}
