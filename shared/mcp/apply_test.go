package mcp_test

import (
	"context"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

const manyPods = `{"maxPods":500}`

func (f *fixture) tune(node, name, json string, opts ...mcp.Option) error {
	_, err := mcp.ApplyKubeletConfigToNode(f.ctx, f.client, node, name, settings(json), opts...)
	return err
}

func (f *fixture) revert(node string, opts ...mcp.Option) error {
	return mcp.RevertKubeletConfigOnNode(f.ctx, f.client, node, opts...)
}

// expectRefusal also calls the revert that comes with it, which must have nothing to undo.
func (f *fixture) expectRefusal(node, name, cause string) {
	f.THelper()
	writes := f.proxy.Count(faultproxy.Writes)
	revert, err := mcp.ApplyKubeletConfigToNode(f.ctx, f.client, node, name, settings(manyPods))
	f.Expect(err).To(And(MatchError(mcp.ErrRefused), MatchError(ContainSubstring(cause))))
	f.Expect(revert(f.ctx)).To(Succeed())
	f.Expect(f.proxy.Requests(faultproxy.Writes)[writes:]).To(BeEmpty())
}

func TestFault10UnfitNodesAndNamesAreRefusedBeforeAnyWrite(t *testing.T) {
	windows := mco.NewNode("windows", "worker")
	windows.Labels[corev1.LabelOSStable] = "windows"
	f := newFixture(t, windows, mco.NewPool("infra"), mco.NewPool("cnf"), mco.NewNode("a", "worker"), mco.NewNode("no-role"),
		mco.NewNode("compact", "master", "worker"), mco.NewNode("new-style", "control-plane", "worker"), mco.NewNode("torn", "infra", "cnf"))
	f.expectRefusal("compact", "tuned", "control plane")
	f.expectRefusal("new-style", "tuned", "control plane")
	f.expectRefusal("windows", "tuned", "Windows")
	f.expectRefusal("no-role", "tuned", "no MachineConfigPool selects")
	f.expectRefusal("torn", "tuned", "cnf, infra")
	for _, name := range []string{"master", "worker", "arbiter", "control-plane"} {
		f.expectRefusal("a", name, "OpenShift's own")
	}
	for _, name := range []string{"", "Tuned", "a/b", strings.Repeat("x", 43)} {
		f.expectRefusal("a", name, "at most 42")
	}
	f.Expect(f.tune("a", "tuned", `[1]`)).To(MatchError(ContainSubstring("not a map of kubelet settings")))

	edit(f, "a", func(n *corev1.Node) { n.Spec.Unschedulable = true })
	f.expectRefusal("a", "tuned", "cordoned")
	edit(f, "worker", func(p *mcfgv1.MachineConfigPool) { p.Spec.Paused = true })
	f.expectRefusal("a", "tuned", "pool worker is paused")
}

func TestFault11NodeIsAlwaysInExactlyOnePool(t *testing.T) {
	byHost, byLabel := mco.NewPool("by-host"), mco.NewPool("by-label")
	byHost.Spec.NodeSelector.MatchLabels = map[string]string{corev1.LabelHostname: "pinned"}
	byLabel.Spec.NodeSelector.MatchLabels = map[string]string{"example.com/gpu": "a100", mcp.NodeRolePrefix + "worker": ""}
	gpu := mco.NewNode("gpu", "worker", "app")
	gpu.Labels["example.com/gpu"] = "a100"
	f := newFixture(t, mco.NewPool("infra"), byHost, byLabel, gpu, mco.NewNode("infra-only", "app", "infra"), mco.NewNode("pinned", "worker"))
	f.expectRefusal("pinned", "tuned", "cannot leave pool by-host")

	for node, home := range map[string]string{"infra-only": "infra", "gpu": "by-label"} {
		before := f.node(node)
		events, err := cluster.Client.Watch(f.ctx, &corev1.NodeList{}, client.MatchingFields{"metadata.name": node},
			&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: before.ResourceVersion}})
		f.Expect(err).NotTo(HaveOccurred())
		f.Expect(f.tune(node, "tuned", manyPods)).To(Succeed())
		f.Expect(f.node(node).Labels).To(HaveKey(mcp.NodeRolePrefix+"app"), "a role that no pool selects stays")
		pools := []mcfgv1.MachineConfigPool{*f.pool("worker"), *f.pool(home), *f.pool("tuned")}
		f.Expect(f.revert(node)).To(Succeed())
		after := f.node(node)
		f.Expect(after.Labels).To(Equal(before.Labels))

		for event := range events.ResultChan() {
			seen := event.Object.(*corev1.Node)
			f.Expect(mcp.PoolForNode(pools, seen)).To(HaveField("Name", BeElementOf(home, "tuned")))
			if seen.ResourceVersion == after.ResourceVersion {
				break
			}
		}
		events.Stop()
	}
}

func TestFault12OurObjectsAreUpdatedAndOthersRefused(t *testing.T) {
	f := newFixture(t, mco.NewNode("a", "worker"), mco.NewNode("b", "worker"), mco.NewNode("labelled", "worker", "role"),
		mco.NewPool("pool"), kubeletConfigFor("pool", "kubelet", "{}"), mco.NewConfig("users", "config", nil))
	f.expectRefusal("a", "pool", "MachineConfigPool pool exists")
	f.expectRefusal("a", "kubelet", "KubeletConfig kubelet exists")
	f.expectRefusal("a", "config", "MachineConfig users has that role")
	f.expectRefusal("a", "role", "node labelled has that role")

	f.Expect(f.tune("a", "tuned", `{"maxPods":500,"podsPerCore":5}`)).To(Succeed())
	f.expectRefusal("b", "tuned", "MachineConfigPool tuned exists")
	f.expectRefusal("a", "other", "already has the kubelet config tuned")

	// The pool lists the generated config already, but with its old content.
	release := f.HoldRendering("tuned")
	again := f.start(func(o mcp.Option) error { return f.tune("a", "tuned", `{"maxPods":600}`, o) })
	again.waitsFor("has not rendered the new config")
	release()
	f.Expect(again.result()).To(Succeed())
	f.Expect(f.kubeletSettings("a")).To(MatchJSON(`{"maxPods":600}`))
	f.Expect(f.tune("a", "tuned", `{"maxPods":600}`)).To(Succeed())
	f.Expect([]int{f.Reboots("a"), f.Reboots("b")}).To(Equal([]int{2, 0}))
}

func TestFault12NewObjectsReachNoOtherPool(t *testing.T) {
	everyPool := kubeletConfigFor("", "every-pool", "{}")
	everyPool.Spec.MachineConfigPoolSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: mco.PoolLabelPrefix + "master", Operator: metav1.LabelSelectorOpDoesNotExist},
	}}
	f := newFixture(t, mco.NewNode("a", "worker"), everyPool)
	f.expectRefusal("a", "tuned", "KubeletConfig every-pool would select its pool")
	f.create(poolSelecting("greedy", metav1.LabelSelectorOpNotIn, "master"))
	f.expectRefusal("a", "tuned", "MachineConfigPool greedy would select its configs")
}

func TestFault13RefusedKubeletConfigLeavesTheNodeAlone(t *testing.T) {
	f := newFixture(t, mco.NewNode("a", "worker"))
	before := f.node("a")
	f.Expect(f.tune("a", "tuned", `{"clusterDomain":"x"}`)).To(And(MatchError(mcp.ErrRefused), MatchError(ContainSubstring("clusterDomain may not be set"))))
	f.Expect(f.node("a")).To(Equal(before))
	f.Expect(f.proxy.Requests(faultproxy.Writes)).To(HaveExactElements(HaveField("Resource", "machineconfigpools"), HaveField("Resource", "kubeletconfigs")))

	// The Failure of the old spec must not be taken for the answer to the new one.
	f.Expect(f.tune("a", "tuned", manyPods)).To(Succeed())
	f.Expect(f.Reboots("a")).To(Equal(1))
}

func TestFault13FailureForWantOfAPoolPasses(t *testing.T) {
	f := newFixture(t, mco.NewNode("a", "worker"))
	// Hiding the pool has the same effect as a machine config operator whose cache lags.
	setRole := func(role string) {
		edit(f, "tuned", func(p *mcfgv1.MachineConfigPool) { p.Labels[mcp.MachineConfigLabelKey] = role })
	}
	hidden, proceed := make(chan struct{}), make(chan struct{})
	f.proxy.Inject(faultproxy.On("patch", "kubeletconfigs").Nth(1), faultproxy.Before(func(context.Context) { setRole("hidden"); close(hidden) }))
	f.proxy.Inject(faultproxy.On("get", "kubeletconfigs").Nth(2), faultproxy.HoldUntil(proceed))
	apply := f.start(func(o mcp.Option) error { return f.tune("a", "tuned", manyPods, o) })
	f.Eventually(hidden).Should(BeClosed())
	f.Eventually(func() (config mcfgv1.KubeletConfig, err error) {
		return config, cluster.Client.Get(f.ctx, client.ObjectKey{Name: "tuned"}, &config)
	}).Should(HaveField("Status.Conditions", ContainElement(HaveField("Type", mcfgv1.KubeletConfigFailure))))
	close(proceed)
	apply.waitsFor("not been accepted yet")
	setRole("tuned")
	f.Expect(apply.result()).To(Succeed())
}

func TestFault14ApplyReturnsOnceTheNodeItselfIsDone(t *testing.T) {
	f := newFixture(t, mco.NewNode("a", "worker"), mco.NewNode("b", "worker"))
	render, finish := f.HoldRendering("tuned"), f.Hold("a")
	apply := f.start(func(o mcp.Option) error { return f.tune("a", "tuned", manyPods, o) })
	apply.waitsFor("has not rendered")
	f.Expect(f.node("a").Labels).NotTo(HaveKey(mcp.NodeRolePrefix + "tuned"))

	move := make(chan struct{})
	f.proxy.Inject(faultproxy.On("patch", "nodes"), faultproxy.HoldUntil(move))
	render()
	f.Eventually(func() bool { return mcp.HasSource(f.pool("tuned").Status.Configuration, "99-tuned-generated-kubelet") }).Should(BeTrue())
	report := f.HoldStatus("tuned")
	close(move)
	f.Expect(apply.waitsFor("waiting for its turn").Pools).To(ConsistOf(HaveField("Phase", mcp.Updated)))
	report()
	apply.waitsFor("node a is updating")
	finish()
	f.Expect(apply.result()).To(Succeed())
	f.Expect(f.kubeletSettings("a")).To(MatchJSON(manyPods))
	f.Expect([]int{f.Reboots("a"), f.Reboots("b")}).To(Equal([]int{1, 0}))
}

func TestFault17NodeKeepsWhatItsPoolGaveIt(t *testing.T) {
	realtime := mco.NewConfig("50-performance", "worker-cnf", map[string]string{"/etc/tuned": "first"})
	realtime.Spec.KernelType, realtime.Spec.KernelArguments = "realtime", []string{"isolcpus=2-7"}
	later := mco.NewConfig("99-site", "worker-cnf", map[string]string{"/etc/tuned": "last"})
	later.Spec.KernelArguments = []string{"hugepages=16"}
	performance := kubeletConfigFor("worker-cnf", "performance", `{"cpuManagerPolicy":"static","podsPerCore":5,"systemReserved":{"cpu":"2","memory":"1Gi"}}`)
	performance.Spec.LogLevel = new(int32(4))
	f := newFixture(t, mco.NewPool("worker-cnf"), realtime, later, performance, workerConfig("base"), kubeletConfigFor("worker", "workers", `{"maxPods":300,"syncFrequency":"5s"}`),
		mco.NewNode("cnf", "worker", "worker-cnf"), mco.NewNode("plain", "worker"))
	before, files := f.running("cnf")

	// The name sorts before the old pool's, whose kubelet file would win if both were merged.
	f.Expect(f.tune("cnf", "a-test", `{"topologyManagerPolicy":"restricted","podsPerCore":null,"systemReserved":{"memory":"2Gi"}}`)).To(Succeed())
	after, tunedFiles := f.running("cnf")
	f.Expect(tunedFiles[kubeletFile]).To(MatchJSON(`{"cpuManagerPolicy":"static","topologyManagerPolicy":"restricted","systemReserved":{"cpu":"2","memory":"2Gi"}}`))
	files[kubeletFile], after.Spec.Config = tunedFiles[kubeletFile], before.Spec.Config
	f.Expect(tunedFiles).To(Equal(files))
	f.Expect(after.Spec).To(Equal(before.Spec))

	f.Expect(f.tune("plain", "b-test", `{"podsPerCore":2,"syncFrequency":"0s"}`)).To(Succeed())
	f.Expect(f.kubeletSettings("plain")).To(MatchJSON(`{"maxPods":300,"podsPerCore":2,"syncFrequency":"5s"}`))
	f.Expect([]int{f.Reboots("cnf"), f.Reboots("plain")}).To(Equal([]int{1, 1}))
}

func TestApplyingAgainWaitsForARefreshedCopy(t *testing.T) {
	config := mco.NewConfig("50-site", "custom", map[string]string{"/etc/site": "old"})
	f := newFixture(t, mco.NewPool("custom"), config, mco.NewNode("a", "worker", "custom"))
	f.Expect(f.tune("a", "tuned", manyPods)).To(Succeed())
	edited := config.DeepCopy()
	edited.Spec = mco.NewConfig(config.Name, "custom", map[string]string{"/etc/site": "new"}).Spec
	f.Expect(cluster.Client.Patch(f.ctx, edited, client.MergeFrom(config))).To(Succeed())

	release := f.HoldRendering("tuned")
	again := f.start(func(o mcp.Option) error { return f.tune("a", "tuned", manyPods, o) })
	again.waitsFor("has not rendered the new config")
	release()
	f.Expect(again.result()).To(Succeed())
	_, files := f.running("a")
	f.Expect(files).To(HaveKeyWithValue("/etc/site", "new"))
}

func TestFault17WhatCannotBeKeptIsListed(t *testing.T) {
	f := newFixture(t, mco.NewPool("cnf"), mco.NewConfig("by-hand", "cnf", map[string]string{kubeletFile: "maxPods: 9"}), mco.NewNode("a", "worker", "cnf"),
		kubeletConfigFor("worker", "workers", manyPods), mco.NewNode("b", "worker"))
	edit(f, "a", func(n *corev1.Node) { n.Annotations[constants.CurrentImageAnnotationKey] = "registry.invalid/os" })
	f.expectRefusal("a", "tuned", "would lose the /etc/kubernetes/kubelet.conf of MachineConfig by-hand; and the OS image built for its pool")

	edit(f, "workers", func(c *mcfgv1.KubeletConfig) { c.Spec.KubeletConfig.Raw = []byte(`{"clusterDomain":"x"}`) })
	f.expectRefusal("b", "tuned", "MachineConfig 99-worker-generated-kubelet")
}

func TestSettingsThatAnOlderReleaseWouldOverrideAreRefused(t *testing.T) {
	f := newFixtureWith(t, mco.Options{MergeByNameAlone: true}, mco.NewNode("a", "worker"), kubeletConfigFor("worker", "workers", "{}"))
	f.Expect(f.tune("a", "tuned", manyPods)).To(MatchError(ContainSubstring("renders another config over 99-tuned-generated-kubelet")))
	f.Expect(f.revert("a")).To(Succeed())
	f.Expect(f.tune("a", "z-tuned", manyPods)).To(Succeed())
	f.Expect(f.Reboots("a")).To(Equal(1))
}

func TestPlanOnlyReads(t *testing.T) {
	long := strings.Repeat("n", 60) + ".example.com"
	node := mco.NewNode("a", "worker", "cnf")
	node.Name = long
	f := newFixture(t, mco.NewPool("cnf"), mco.NewConfig("rt", "cnf", map[string]string{"/etc/rt": ""}), node)
	plan, err := mcp.PlanKubeletConfigForNode(f.ctx, f.client, long, "tuned", settings(manyPods))
	f.Expect(plan, err).To(And(HaveField("From", "cnf"), HaveField("RemovedLabels", HaveKey(mcp.NodeRolePrefix+"cnf")), HaveField("Copies", HaveLen(1))))
	f.Expect(f.proxy.Requests(faultproxy.Writes)).To(BeEmpty())

	// The longest names fit wherever they are put.
	f.Expect(f.tune(long, strings.Repeat("x", 42), manyPods)).To(Succeed())
	f.Expect(f.revert(long)).To(Succeed())
}
