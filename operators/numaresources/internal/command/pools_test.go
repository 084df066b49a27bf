package command_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/openshift"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

const (
	builtInType = "container_device_plugin_t"
	legacyType  = "rte.process"
)

func TestCurrentOpenShiftNeedsNoMachineConfig(t *testing.T) {
	f := newFixture(t)
	f.openShift("4.18.0", "worker", "cnf")
	server := &configv1.APIServer{ObjectMeta: named("", "cluster")}
	f.create(&corev1.ConfigMap{ObjectMeta: named("openshift-config-managed", "kubelet-serving-ca"), Data: map[string]string{"ca-bundle.crt": "PEM"}})
	f.start()
	instance := f.exporters("nodeGroups: [{machineConfigPoolSelector: {}}]")
	f.rollOut("worker", "cnf")
	await(f, instance, degraded("ValidationErrorUnderNodeGroups", "matches 2 pools"), HaveField("Status.DaemonSets", HaveLen(2)))
	f.patch(instance, "metadata: {annotations: {config.node.openshift-kni.io/multiple-pools-per-tree: enabled}}")
	await(f, instance, available(), HaveField("Status.MachineConfigPools", HaveExactElements(
		And(HaveField("Name", "cnf"), HaveField("Conditions", BeEmpty())), HaveField("Config.InfoRefreshPeriod", BeEquivalentTo("10s")))))

	f.Expect(f.proxy.Requests(faultproxy.WritesTo("machineconfigs"))).To(BeEmpty())
	await(f, &securityv1.SecurityContextConstraints{ObjectMeta: named("", "resource-topology-exporter-v2")},
		HaveField("Users", ConsistOf("system:serviceaccount:"+f.namespace+":rte")), HaveField("SELinuxContext.SELinuxOptions.Type", builtInType))
	await(f, f.configMap("cnf"), HaveField("Data", HaveKeyWithValue("kubelet-ca.crt", "PEM")))

	hasArg := func(arg string) OmegaMatcher {
		return HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Args", ContainElement(HavePrefix(arg)))))
	}
	await(f, f.daemonSet("cnf"), runsAs(builtInType), hasArg("--metrics-tls-min-version=VersionTLS12"), hasArg("--metrics-tls-cipher-suites=TLS_"))
	f.patch(server, "spec: {tlsSecurityProfile: {type: Modern, modern: {}}}")
	await(f, f.daemonSet("cnf"), hasArg("--metrics-tls-min-version=VersionTLS13"), Not(hasArg("--metrics-tls-cipher-suites")))
}

func TestFault15OnePoolDoesNotHoldUpTheOthers(t *testing.T) {
	f := newFixture(t)
	machines := f.openShift("4.19.2", "slow", "paused", "builtin", "custom")
	finishReboot := machines.Hold("slow")
	f.patch(mco.NewPool("paused"), "spec: {paused: true}")
	f.start()
	instance := f.exporters(fmt.Sprintf("nodeGroups: [{poolName: slow, %s}, {poolName: paused, %[1]s}, {poolName: builtin}, {poolName: custom, %[1]s}]", customPolicy))

	f.rollOut("builtin", "custom")
	await(f, instance,
		progressing("MachineConfigPoolIsUpdating", "pool slow is rolling out"), progressing("MachineConfigPoolIsUpdating", "pool paused is paused"),
		hasCondition("MachineConfigPoolPaused", "True", "", "pools: paused"),
		HaveField("Status.NodeGroups", HaveExactElements(HaveField("PoolName", "builtin"), HaveField("PoolName", "custom"))),
		HaveField("Status.MachineConfigPools", HaveLen(4)))
	await(f, f.daemonSet("builtin"), runsAs(builtInType))
	await(f, f.daemonSet("custom"), runsAs(legacyType))
	for _, absent := range []client.Object{f.daemonSet("slow"), f.daemonSet("paused"), machineConfig("paused"), machineConfig("builtin")} {
		f.Expect(f.gone(absent)()).To(BeTrue(), absent.GetName())
	}

	finishReboot()
	f.patch(mco.NewPool("paused"), "spec: {paused: false}")
	f.rollOut("slow", "paused")
	await(f, instance, available(), hasCondition("MachineConfigPoolPaused", "False", "", ""))
	for node, reboots := range map[string]int{"slow": 1, "paused": 1, "builtin": 0, "custom": 1} {
		f.Expect(machines.Reboots(node)).To(Equal(reboots), node)
	}
}

func TestFault16PoolsAreFollowedByTheirWholeSelector(t *testing.T) {
	f := newFixture(t)
	f.openShift("4.19.2", "worker", "cnf", "empty")
	f.patch(mco.NewPool("cnf"), "spec: {nodeSelector: {matchLabels: null, matchExpressions: [{key: rack, operator: In, values: [r1, r2]}]}}")
	f.patch(mco.NewPool("empty"), "spec: {nodeSelector: {matchLabels: null}}")
	for name, labels := range map[string]string{"racked": "{rack: r1}", "racked-worker": "{rack: r2, node-role.kubernetes.io/worker: ''}", "elsewhere": "{rack: r3}"} {
		node := mco.NewNode(name)
		f.create(node)
		f.patch(node, "metadata: {labels: "+labels+"}")
	}
	var nodes corev1.NodeList
	f.must(cluster.Client.List(f.ctx, &nodes))
	for i := range nodes.Items {
		f.patch(&nodes.Items[i], "spec: {taints: null}")
	}
	f.startControllers("daemonset")
	f.start()
	instance := f.exporters("nodeGroups: [{poolName: worker}, {poolName: cnf}, {poolName: empty}]")

	f.Eventually(func() (placed []string, err error) {
		var pods corev1.PodList
		err = cluster.Client.List(f.ctx, &pods)
		for _, pod := range pods.Items {
			node := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
			placed = append(placed, strings.TrimPrefix(pod.OwnerReferences[0].Name, "numaresourcesoperator-")+" on "+node)
		}
		return placed, err
	}).Should(ConsistOf("worker on worker", "cnf on racked", "cnf on racked-worker"))
	await(f, f.daemonSet("worker"), HaveField("Status.DesiredNumberScheduled", BeEquivalentTo(1)))
	await(f, f.daemonSet("cnf"), HaveField("Status.DesiredNumberScheduled", BeEquivalentTo(2)))
	await(f, instance, degraded("ValidationErrorUnderNodeGroups", "empty has no spec.nodeSelector"))
}

func TestNoRebootUnlessTheResourceIsEdited(t *testing.T) {
	f := newFixture(t)
	machines := f.openShift("4.17.9", "old", "a", "b")
	for _, pool := range []string{"a", "b"} {
		f.patch(mco.NewPool(pool), "metadata: {labels: {numa: 'on'}}")
	}
	f.start()
	selected := "{machineConfigPoolSelector: {matchLabels: {numa: 'on'}}, " + customPolicy + "}"
	instance := f.exporters("nodeGroups: [{poolName: old}, " + selected + "]")
	for _, pool := range []string{"old", "a", "b"} {
		await(f, f.daemonSet(pool), runsAs(legacyType))
	}

	f.must(openshift.UpgradeTo(f.ctx, cluster.Client, "4.18.1"))
	await(f, f.daemonSet("old"), runsAs(builtInType))
	f.patch(mco.NewPool("b"), "metadata: {labels: {numa: null}}")
	f.Eventually(f.gone(f.daemonSet("b"))).Should(BeTrue())
	f.settle()
	f.Expect(f.proxy.Requests(faultproxy.On("delete", "machineconfigs"))).To(BeEmpty())
	await(f, instance, hasCondition("LegacyPolicyRetained", "True", "", "51-numaresourcesoperator-b, 51-numaresourcesoperator-old"))

	// The user picks the moment, and the MachineConfig does not come back.
	f.delete(machineConfig("old"))
	f.awaitPool("old", machineConfig("old").Name, false)
	f.Expect(f.gone(machineConfig("old"))()).To(BeTrue())

	// Taking the annotation off is a request to remove the policy, and so is dropping the group.
	finishReboot := machines.Hold("a")
	f.replaceSpec(instance, "{nodeGroups: [{machineConfigPoolSelector: {matchLabels: {numa: 'on'}}}]}")
	await(f, instance, progressing("MachineConfigPoolIsUpdating", "pool a is removing"))
	await(f, f.daemonSet("a"), runsAs(builtInType))
	finishReboot()
	f.Expect(f.gone(machineConfig("b"))()).To(BeFalse())
	f.replaceSpec(instance, "{}")
	for _, pool := range []string{"old", "a", "b"} {
		f.awaitPool(pool, machineConfig(pool).Name, false)
		f.Expect(machines.Reboots(pool)).To(Equal(2))
	}
	await(f, instance, available(), hasCondition("LegacyPolicyRetained", "False", "", ""))
}

func TestPoolThatCannotSelectThePolicy(t *testing.T) {
	f := newFixture(t)
	f.openShift("4.17.9", "a")
	f.patch(mco.NewPool("a"), "spec: {machineConfigSelector: {matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: [worker]}]}}")
	f.start()
	await(f, f.exporters("nodeGroups: [{poolName: a}]"), degraded("ValidationErrorUnderNodeGroups", "must select the label machineconfiguration.openshift.io/role=a"))
	f.Expect(f.proxy.Requests(faultproxy.WritesTo("machineconfigs", "daemonsets"))).To(BeEmpty())
}
