package command_test

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/openshift"
)

func TestFault17AddedGroupGetsExistingKubeletSettings(t *testing.T) {
	t.Run("OpenShift", func(t *testing.T) {
		f := newFixture(t)
		f.openShift("4.19.2", "first", "added")
		f.create(kubeletConfig("numa", "added", `{"topologyManagerPolicy": "single-numa-node", "topologyManagerScope": "pod", "maxPods": 9}`))
		f.awaitPool("added", "99-added-generated-kubelet", true)
		f.start()
		instance := f.exporters("nodeGroups: [{poolName: first}]")
		await(f, f.configMap("first"), hasConfig("{}"))

		f.replaceSpec(instance, "{nodeGroups: [{poolName: first}, {poolName: added}]}")
		await(f, f.configMap("added"), hasConfig("kubelet: {topologyManagerPolicy: single-numa-node, topologyManagerScope: pod}"), HaveField("Labels", map[string]string{
			"numaresourcesoperator.nodetopology.openshift.io/name": "numaresourcesoperator", "nodegroup.nodetopology.openshift.io/machineconfigpool": "added",
		}))
	})

	t.Run("HyperShift", func(t *testing.T) {
		f := newFixture(t)
		f.must(openshift.Describe(f.ctx, cluster.Client, "4.19.2", configv1.ExternalTopologyMode))
		settings := &corev1.ConfigMap{
			ObjectMeta: named("openshift-config-managed", "numa"),
			Data:       map[string]string{"config": "{kind: KubeletConfig, spec: {kubeletConfig: {topologyManagerPolicy: restricted}}}"},
		}
		settings.Labels = map[string]string{"hypershift.openshift.io/kubeletconfig-config": "true", "hypershift.openshift.io/nodePool": "added"}
		f.create(settings)
		f.start()
		instance := f.exporters("nodeGroups: [{poolName: first}]")
		await(f, f.configMap("first"), hasConfig("{}"))

		f.replaceSpec(instance, "{nodeGroups: [{poolName: first}, {poolName: added}]}")
		await(f, f.configMap("added"), hasConfig("kubelet: {topologyManagerPolicy: restricted}"))
		await(f, f.daemonSet("added"), runsAs(builtInType), HaveField("Spec.Template.Spec.NodeSelector", map[string]string{"hypershift.openshift.io/nodePool": "added"}))

		f.patch(settings, "data: {config: '{spec: {kubeletConfig: {topologyManagerPolicy: strict}}}'}")
		await(f, instance, degraded("InvalidKubeletConfig", `ConfigMap openshift-config-managed/numa: spec.kubeletConfig: topology manager policy "strict"`))
		f.Expect(live(f, f.configMap("added"))()).To(hasConfig("kubelet: {topologyManagerPolicy: restricted}"))
		f.delete(settings)
		await(f, f.configMap("added"), hasConfig("{}"))
	})
}

func TestFault18PodExcludesNeedNoKubeletConfig(t *testing.T) {
	f := newFixture(t)
	f.openShift("4.19.2", "worker")
	f.start()
	instance := f.exporters("nodeGroups: [{poolName: worker}]")
	generation := await(f, f.daemonSet("worker")).Generation

	f.patch(instance, `spec: {podExcludes: [{namespace: '*', name: "a: b\n#*"}]}`)
	await(f, f.configMap("worker"), hasConfig(`podExclude: [{namespacePattern: '*', namePattern: "a: b\n#*"}]`))
	f.settle()
	f.Expect(await(f, f.daemonSet("worker")).Generation).To(Equal(generation), "the exporters are not restarted")
}

func TestFault18SeveralKubeletConfigsGiveTheOneThatRuns(t *testing.T) {
	f := newFixture(t)
	machines := f.openShift("4.19.2", "worker", "cnf")
	f.start()
	f.exporters("nodeGroups: [{poolName: cnf}]")
	add := func(name, pool, settings string) *mcfgv1.KubeletConfig {
		config := kubeletConfig(name, pool, settings)
		f.create(config)
		return await(f, config, HaveField("Status.Conditions", Not(BeEmpty())))
	}
	expect := func(settings string) {
		t.Helper()
		f.settle()
		await(f, f.configMap("cnf"), hasConfig("kubelet: "+settings))
	}

	add("inherited", "worker", `{"topologyManagerPolicy": "best-effort"}`)
	f.awaitPool("cnf", "99-worker-generated-kubelet", true)
	expect("{topologyManagerPolicy: best-effort}")

	add("z-first", "cnf", `{"topologyManagerPolicy": "restricted", "topologyManagerScope": "pod"}`)
	f.awaitPool("cnf", "99-cnf-generated-kubelet", true)
	add("refused", "cnf", `{"topologyManagerPolicy": "none", "cgroupDriver": "x"}`)
	finishReboot := machines.Hold("cnf")
	second := add("a-second", "cnf", `{"topologyManagerPolicy": "single-numa-node"}`)
	expect("{topologyManagerPolicy: restricted, topologyManagerScope: pod}")

	finishReboot()
	expect("{topologyManagerPolicy: single-numa-node}") // It replaces the first, scope and all.
	f.delete(second)
	expect("{topologyManagerPolicy: restricted, topologyManagerScope: pod}")
}
