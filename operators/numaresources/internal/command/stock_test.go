package command_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

// startStock runs the stock operator's binary in the fixture's namespace, with its Deployment as in a cluster.
func (f *fixture) startStock(binary string) (stop func()) {
	kubeconfig, err := cluster.WriteKubeconfig(cluster.Config, f.namespace)
	f.must(err)
	f.create(stockOperator(f.namespace))
	if f.operator != nil { // A pod takes longer to start than this.
		f.Eventually(func() (float64, error) { return f.metric("nodeworks_numa_standing_by") }).Should(BeEquivalentTo(1))
	}
	process := cluster.StartForTest(f.t, testenv.Command{
		Path: binary,
		Args: []string{"--enable-metrics=false", "--health-probe-bind-address=0", "--leader-elect=false", "--image-exporter=example.com/stock/exporter:1"},
		Env:  []string{"KUBECONFIG=" + kubeconfig, "NAMESPACE=" + f.namespace, "SCHEDULER_IMAGE_VALIDATION=false"},
	})
	return func() {
		process.Kill()
		f.delete(stockOperator(f.namespace))
	}
}

func TestHandOverAndBackWithTheStockOperator(t *testing.T) {
	binary := os.Getenv("STOCK_NUMARESOURCES_OPERATOR")
	if binary == "" {
		t.Skip("set STOCK_NUMARESOURCES_OPERATOR to the path of the stock operator's binary, named numaresources-operator")
	}
	f := newFixture(t)
	machines := f.openShift("4.20.0", "builtin", "custom")
	f.create(mco.NewNode("control", "control-plane"), kubeletConfig("numa", "builtin", `{"topologyManagerPolicy": "single-numa-node"}`))
	f.awaitPool("builtin", "99-builtin-generated-kubelet", true)
	instance := f.exporters("nodeGroups: [{poolName: builtin}, {poolName: custom, " + customPolicy + "}]")
	scheduler := f.scheduler("imageSpec: " + stockSchedulerImage)
	awaitExporters := func(containers int) {
		t.Helper()
		for _, pool := range []string{"builtin", "custom"} {
			await(f, f.daemonSet(pool), HaveField("Spec.Template.Spec.Containers", HaveLen(containers)))
		}
		await(f, f.configMap("builtin"), HaveField("Data", HaveKeyWithValue("config.yaml", ContainSubstring("single-numa-node"))))
	}
	elects := func(value string) OmegaMatcher {
		return HaveField("Data", HaveKeyWithValue("config.yaml", ContainSubstring("leaderElect: "+value)))
	}

	stop := f.startStock(binary)
	awaitExporters(2)
	await(f, f.schedulerConfig(), elects("false"))
	policy := await(f, machineConfig("custom"))
	f.start("--operand-namespace=" + cluster.NewNamespace(t))
	f.settle()
	f.Expect(f.writes()).To(BeEmpty())

	for range 2 {
		stop()
		awaitExporters(1)
		f.rollOut("builtin", "custom")
		await(f, instance, available(), hasCondition("LegacyPolicyRetained", "False", "", ""))
		await(f, f.deployment(), HaveField("Spec.Strategy.Type", appsv1.RecreateDeploymentStrategyType))
		f.rollOutScheduler()
		await(f, f.deployment(), HaveField("Spec.Strategy.Type", appsv1.RollingUpdateDeploymentStrategyType))
		f.rollOutScheduler()
		await(f, scheduler, available(), hasCondition("NodeworksScheduler", "False", "OtherImage", ""))
		await(f, f.schedulerConfig(), elects("true"))
		f.settle()
		before := len(f.writes())

		stop = f.startStock(binary)
		awaitExporters(2)
		await(f, f.schedulerConfig(), elects("false"))
		await(f, f.deployment(), HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Ports", BeEmpty()))))
		f.settle()
		f.Expect(f.writes()[before:]).To(BeEmpty())
	}
	f.Expect(await(f, machineConfig("custom")).Spec).To(Equal(policy.Spec))
	f.Expect([]int{machines.Reboots("builtin"), machines.Reboots("custom")}).To(Equal([]int{1, 1}), "each once, before the takeover")
}
