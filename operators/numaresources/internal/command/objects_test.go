package command_test

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/sim/openshift"
	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

const customPolicy = "annotations: {config.node.openshift-kni.io/selinux-policy: custom}"

// exporters creates the NUMAResourcesOperator with a spec in YAML.
func (f *fixture) exporters(spec string) *numav1.NUMAResourcesOperator {
	f.t.Helper()
	instance := &numav1.NUMAResourcesOperator{ObjectMeta: named("", numav1.OperatorName)}
	f.must(yaml.UnmarshalStrict([]byte(spec), &instance.Spec))
	f.create(instance)
	return instance
}

// scheduler creates the NUMAResourcesScheduler with a spec in YAML.
func (f *fixture) scheduler(spec string) *numav1.NUMAResourcesScheduler {
	f.t.Helper()
	instance := &numav1.NUMAResourcesScheduler{ObjectMeta: named("", numav1.SchedulerName)}
	f.must(yaml.UnmarshalStrict([]byte(spec), &instance.Spec))
	f.create(instance)
	return instance
}

func (f *fixture) daemonSet(pool string) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: named(f.namespace, "numaresourcesoperator-"+pool)}
}

func (f *fixture) configMap(pool string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: f.daemonSet(pool).ObjectMeta}
}

func (f *fixture) deployment() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: named(f.namespace, "secondary-scheduler")}
}

func machineConfig(pool string) *mcfgv1.MachineConfig {
	return &mcfgv1.MachineConfig{ObjectMeta: named("", "51-numaresourcesoperator-"+pool)}
}

func hasConfig(text string) OmegaMatcher {
	return HaveField("Data", HaveKeyWithValue("config.yaml", MatchYAML(text)))
}

func runsAs(seLinuxType string) OmegaMatcher {
	return HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("SecurityContext.SELinuxOptions.Type", seLinuxType)))
}

// reportDaemonSet does the DaemonSet controller's part, for two nodes.
func (f *fixture) reportDaemonSet(daemonSet *appsv1.DaemonSet, updated, ready int) {
	f.t.Helper()
	f.patchStatus(daemonSet, fmt.Sprintf("{observedGeneration: %d, desiredNumberScheduled: 2, updatedNumberScheduled: %d, numberReady: %d}",
		await(f, daemonSet).Generation, updated, ready))
}

func (f *fixture) rollOut(pools ...string) {
	f.t.Helper()
	for _, pool := range pools {
		f.reportDaemonSet(f.daemonSet(pool), 2, 2)
	}
}

// rollOutScheduler does the Deployment controller's part.
func (f *fixture) rollOutScheduler() {
	f.t.Helper()
	deployment := await(f, f.deployment())
	f.patchStatus(deployment, fmt.Sprintf("{observedGeneration: %d, replicas: %d, updatedReplicas: %[2]d, conditions: [{type: Available, status: 'True'}]}",
		deployment.Generation, *deployment.Spec.Replicas))
}

// openShift makes the cluster an OpenShift whose pools each have one node, named as the pool.
func (f *fixture) openShift(release string, pools ...string) *mco.Simulator {
	f.t.Helper()
	f.must(openshift.Describe(f.ctx, cluster.Client, release, configv1.HighlyAvailableTopologyMode))
	simulator, err := mco.Start(f.ctx, cluster.Config, mco.Options{})
	f.must(err)
	for _, pool := range pools {
		f.create(mco.NewPool(pool), mco.NewNode(pool, pool))
	}
	for _, pool := range pools {
		f.awaitPool(pool, "00-worker", true)
	}
	return simulator
}

// awaitPool waits until the pool's nodes are up to date, with or without a MachineConfig.
func (f *fixture) awaitPool(name, machineConfig string, has bool) {
	f.t.Helper()
	await(f, mco.NewPool(name), Satisfy(func(pool *mcfgv1.MachineConfigPool) bool {
		return mcp.StateOf(pool).Phase == mcp.Updated && pool.Status.MachineCount > 0 && mcp.HasSource(pool.Status.Configuration, machineConfig) == has
	}))
}

func kubeletConfig(name, pool, settings string) *mcfgv1.KubeletConfig {
	return &mcfgv1.KubeletConfig{
		ObjectMeta: named("", name),
		Spec: mcfgv1.KubeletConfigSpec{
			MachineConfigPoolSelector: &metav1.LabelSelector{MatchLabels: map[string]string{mco.PoolLabelPrefix + pool: ""}},
			KubeletConfig:             &runtime.RawExtension{Raw: []byte(settings)},
		},
	}
}

func (f *fixture) eventsOn(object client.Object) func() ([]eventsv1.Event, error) {
	return func() ([]eventsv1.Event, error) {
		var list eventsv1.EventList
		err := cluster.Client.List(f.ctx, &list)
		return slices.DeleteFunc(list.Items, func(e eventsv1.Event) bool { return e.Regarding.UID != object.GetUID() }), err
	}
}

// startControllers runs some of the real kube-controller-manager's controllers until the test ends.
func (f *fixture) startControllers(names ...string) {
	f.t.Helper()
	process, err := cluster.StartControllerManager("--controllers=" + strings.Join(names, ","))
	f.must(err)
	f.t.Cleanup(process.Kill)
}
