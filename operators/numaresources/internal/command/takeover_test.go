package command_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

// stockOperator is the stock operator's Deployment.
func stockOperator(namespace string) *appsv1.Deployment {
	labels := map[string]string{"control-plane": "controller-manager"}
	return &appsv1.Deployment{ObjectMeta: named(namespace, "numaresources-controller-manager"), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: podTemplate(labels, corev1.Container{Name: "manager", Image: "stock", Command: []string{"/stock"}}),
	}}
}

func podTemplate(labels map[string]string, containers ...corev1.Container) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Labels: labels, Spec: corev1.PodSpec{Containers: containers}}
}

// createAsStock creates objects the way the stock operator does: whole, not applied, under its field manager.
func (f *fixture) createAsStock(owner client.Object, objects ...client.Object) {
	f.t.Helper()
	kind, err := cluster.Client.GroupVersionKindFor(owner)
	f.must(err)
	for _, object := range objects {
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, kind)})
		f.must(cluster.Client.Create(f.ctx, object, client.FieldOwner("numaresources-operator")))
	}
}

func stockDaemonSet(namespace, pool string) *appsv1.DaemonSet {
	daemonSet := &appsv1.DaemonSet{ObjectMeta: named(namespace, "numaresourcesoperator-"+pool), Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: rte.PodLabels()},
		Template: podTemplate(rte.PodLabels(),
			corev1.Container{
				Name: rte.ContainerName, Image: "stock", Command: []string{"/stock"},
				Env: []corev1.EnvVar{{Name: "REFERENCE_CONTAINER_NAME", Value: "shared-pool-container"}},
			},
			corev1.Container{Name: "shared-pool-container", Image: "stock", Command: []string{"/stock"}}),
	}}
	daemonSet.Spec.Template.Annotations = map[string]string{"configmap.hash": "old"}
	daemonSet.Spec.Template.Spec.NodeSelector = map[string]string{mcp.NodeRolePrefix + pool: ""}
	return daemonSet
}

func stockScheduler(namespace string) *appsv1.Deployment {
	labels := map[string]string{"app": "secondary-scheduler"}
	return &appsv1.Deployment{ObjectMeta: named(namespace, "secondary-scheduler"), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: podTemplate(labels, corev1.Container{Name: "secondary-scheduler", Image: stockSchedulerImage, Command: []string{"/stock"}}),
	}}
}

func (f *fixture) recordNamespace(namespace string, resources ...client.Object) {
	f.t.Helper()
	for _, object := range resources {
		f.patchStatus(object, fmt.Sprintf("{relatedObjects: [{group: '', resource: namespaces, name: %s}]}", namespace))
	}
}

func TestTakeoverRebootsNothingAndDropsLeftovers(t *testing.T) {
	f := newFixture(t)
	machines := f.openShift("4.19.2", "custom", "upgraded")
	theirs := cluster.NewNamespace(t)
	instance := f.exporters("nodeGroups: [{poolName: custom, " + customPolicy + "}, {poolName: upgraded}]")
	settings := kubeletConfig("numa", "custom", `{"topologyManagerPolicy": "restricted"}`)
	operator := stockOperator(theirs)
	f.create(settings, operator)
	f.recordNamespace(theirs, instance)
	account := &corev1.ServiceAccount{ObjectMeta: named(theirs, "rte")}
	f.createAsStock(instance, account)
	f.patch(account, "imagePullSecrets: [{name: added-by-openshift}]")
	f.createAsStock(settings, &corev1.ConfigMap{ObjectMeta: named(theirs, "numaresourcesoperator-custom")})
	for _, pool := range []string{"custom", "upgraded"} {
		config := machineConfig(pool)
		config.Labels = map[string]string{mcp.MachineConfigLabelKey: pool}
		config.Spec.Config.Raw = []byte(`{"ignition": {"version": "3.2.0"}, "systemd": {"units": [{"name": "stock.service"}]}}`)
		f.createAsStock(instance, config, stockDaemonSet(theirs, pool))
		f.awaitPool(pool, config.Name, true)
	}
	f.awaitPool("custom", "99-custom-generated-kubelet", true)
	policy, reboots := await(f, machineConfig("custom")), machines.Reboots("custom")+machines.Reboots("upgraded")

	f.start()
	f.settle()
	f.Expect(f.writes()).To(BeEmpty())
	f.Expect(f.metric("nodeworks_numa_standing_by")).To(BeEquivalentTo(1))
	f.Eventually(f.eventsOn(instance)).Should(ConsistOf(HaveField("Note", ContainSubstring(theirs+"/numaresources-controller-manager"))))

	// Its last pod outlives the Deployment, and never gives up its Lease.
	lease := &coordinationv1.Lease{ObjectMeta: named(theirs, "0e2a6bd3.openshift-kni.io"), Spec: coordinationv1.LeaseSpec{
		HolderIdentity: new("pod"), RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(3600)),
	}}
	f.create(lease)
	f.expectNoWrites(func() { f.delete(operator) })
	lease.Spec.RenewTime, lease.Spec.LeaseDurationSeconds = new(metav1.NowMicro()), new(int32(1))
	f.must(cluster.Client.Update(f.ctx, lease))

	f.namespace = theirs
	for pool, seLinuxType := range map[string]string{"custom": legacyType, "upgraded": builtInType} {
		await(f, f.daemonSet(pool), HaveField("Spec.Template.Spec.Containers", HaveLen(1)), runsAs(seLinuxType),
			HaveField("Spec.Template.Annotations", Not(HaveKey("configmap.hash"))),
			HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Env", Not(ContainElement(HaveField("Name", "REFERENCE_CONTAINER_NAME")))))))
		f.rollOut(pool)
	}
	await(f, instance, available(), hasCondition("LegacyPolicyRetained", "True", "", "upgraded"))
	await(f, f.configMap("custom"), hasConfig("kubelet: {topologyManagerPolicy: restricted}"), HaveField("OwnerReferences", ConsistOf(HaveField("UID", instance.UID))))
	f.Expect(await(f, account).ImagePullSecrets).To(HaveLen(1))
	f.Expect(await(f, machineConfig("custom")).Generation).To(Equal(policy.Generation))
	f.Expect(f.proxy.Requests(func(r faultproxy.Request) bool { return r.Verb == "delete" })).To(BeEmpty())
	f.Expect(machines.Reboots("custom") + machines.Reboots("upgraded")).To(Equal(reboots))
	var all appsv1.DaemonSetList
	f.must(cluster.Client.List(f.ctx, &all))
	f.Expect(all.Items).To(HaveLen(2))

	// Handing back: the stock operator rewrites a DaemonSet, and ours lets it.
	f.create(stockOperator(theirs))
	f.Eventually(func() (float64, error) { return f.metric("nodeworks_numa_standing_by") }).Should(BeEquivalentTo(1))
	f.expectNoWrites(func() {
		daemonSet := await(f, f.daemonSet("custom"))
		daemonSet.Spec = stockDaemonSet(theirs, "custom").Spec
		f.must(cluster.Client.Update(f.ctx, daemonSet, client.FieldOwner("numaresources-operator")))
	})
	f.patch(stockOperator(theirs), "spec: {replicas: 0}")
	await(f, f.daemonSet("custom"), HaveField("Spec.Template.Spec.Containers", HaveLen(1)))
}

func TestSchedulerWithoutALeaseIsNeverOverlapped(t *testing.T) {
	f := newFixture(t)
	f.scheduler("{}")
	f.start()
	deployment := await(f, f.deployment())
	rollsOver := HaveField("Spec.Strategy.Type", appsv1.RollingUpdateDeploymentStrategyType)
	for replicas, want := range map[int32]OmegaMatcher{1: Not(rollsOver), 3: rollsOver} {
		f.operator.Kill()
		// The stock operator has had it back, and elects a leader only among several replicas.
		await(f, deployment).Spec = stockScheduler(f.namespace).Spec
		deployment.Spec.Replicas = &replicas
		f.must(cluster.Client.Update(f.ctx, deployment, client.FieldOwner("numaresources-operator")))
		f.start()
		await(f, deployment, HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", ownImage))))
		f.settle()
		f.Expect(live(f, deployment)()).To(want)
		f.rollOutScheduler()
		await(f, deployment, rollsOver)
	}
}

func TestStockOperatorInAnotherNamespaceReplacesOurWorkloads(t *testing.T) {
	f := newFixture(t)
	f.start()
	instance, scheduler := f.exporters("nodeGroups: [{poolName: a}, {poolName: b}]"), f.scheduler("{}")
	await(f, f.daemonSet("b"))
	await(f, f.deployment())

	theirs := cluster.NewNamespace(t)
	f.create(stockOperator(theirs))
	f.Eventually(f.eventsOn(scheduler)).Should(ContainElement(HaveField("Reason", "StandingBy")))
	f.settle()
	f.createAsStock(instance, stockDaemonSet(theirs, "a"))
	f.createAsStock(scheduler, stockScheduler(theirs))
	f.Eventually(f.gone(f.daemonSet("a"))).Should(BeTrue())
	f.Eventually(f.gone(f.deployment())).Should(BeTrue())
	f.settle()
	for _, stays := range []client.Object{f.daemonSet("b"), stockDaemonSet(theirs, "a"), stockScheduler(theirs)} {
		f.Expect(f.gone(stays)()).To(BeFalse())
	}
}

func TestWorkloadsLeaveADeletedNamespace(t *testing.T) {
	f := newFixture(t)
	theirs := cluster.NewNamespace(t)
	instance := f.exporters("nodeGroups: [{poolName: a}]")
	f.recordNamespace(theirs, instance)
	f.start()
	await(f, stockDaemonSet(theirs, "a"))
	f.scheduler("{}")
	await(f, stockScheduler(theirs)) // A new scheduler joins the exporters.

	f.delete(&corev1.Namespace{ObjectMeta: named("", theirs)})
	f.settle()
	await(f, f.daemonSet("a"))
	await(f, f.deployment())
	f.Eventually(f.gone(stockDaemonSet(theirs, "a"))).Should(BeTrue())
	f.Expect(f.gone(stockScheduler(theirs))()).To(BeTrue())
}

func TestRemovingOurOperatorRemovesNoCRDOrNamespace(t *testing.T) {
	g := NewWithT(t)
	removed, err := cluster.Kubectl(t.Context(), "delete", "--dry-run=server", "--output=name", "--kustomize", testenv.RepoFile("manifests/numaresources"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(removed).To(And(ContainSubstring("deployment.apps/numaresources-operator"), Not(MatchRegexp("customresourcedefinition|namespace/"))))
}
