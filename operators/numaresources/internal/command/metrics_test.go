package command_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

func TestProblemsShowOnlyWhileTheOperatorIsInCharge(t *testing.T) {
	f := newFixture(t)
	f.create(mco.NewNode("silent", "a"))
	instance := f.exporters("nodeGroups: [{poolName: a}]")
	scheduler := f.scheduler("{}")
	f.start()
	expect := func(prefix string, value int) {
		t.Helper()
		f.Eventually(f.metric).WithArguments(prefix).Should(BeEquivalentTo(value))
	}
	const silentNode = `nodeworks_problem{condition="NodeTopologyUsable",kind="Node",name="silent",object_namespace="",reason="TopologyMissing"}`
	expect(silentNode, 1)
	f.patchStatus(await(f, f.deployment()), "{replicas: 1, readyReplicas: 1}")
	expect("nodeworks_numa_scheduler_ready_pods", 1)
	f.patch(scheduler, "spec: {schedulerName: default-scheduler}")
	expect(`nodeworks_problem{condition="Degraded",kind="NUMAResourcesScheduler"`, 1)

	f.create(stockOperator(f.namespace))
	expect("nodeworks_problem", 0)
	expect("nodeworks_numa_scheduler_ready_pods", 0)
	f.delete(stockOperator(f.namespace))
	expect(silentNode, 1)

	f.delete(instance)
	f.delete(scheduler)
	expect("nodeworks_problem", 0)
	expect("nodeworks_numa_unusable_nodes", 0)
	expect("nodeworks_numa_scheduler_ready_pods", 0)
}
