package command_test

import (
	"strconv"
	"testing"

	nrtv1alpha2 "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/rte"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

// stockTopology returns a topology as the stock exporter writes it: no owner and no Lease.
func stockTopology(node, policy string) *nrtv1alpha2.NodeResourceTopology {
	report := &nrtv1alpha2.NodeResourceTopology{
		ObjectMeta: named("", node),
		Attributes: nrtv1alpha2.AttributeList{{Name: "topologyManagerPolicy", Value: policy}},
		Zones:      nrtv1alpha2.ZoneList{{Name: "node-0", Type: "Node"}},
	}
	report.Annotations = map[string]string{"k8stopoawareschedwg/rte-update": "periodic"}
	return report
}

// publish does our exporter's part.
func (f *fixture) publish(node, pool, policy string) (*nrtv1alpha2.NodeResourceTopology, *coordinationv1.Lease) {
	report := stockTopology(node, policy)
	report.Labels = map[string]string{topology.PoolLabel: pool}
	report.Attributes = append(report.Attributes, nrtv1alpha2.AttributeInfo{Name: topology.AttributeLease, Value: strconv.Quote(f.namespace)})
	lease := &coordinationv1.Lease{
		ObjectMeta: named(f.namespace, node),
		Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(3600))},
	}
	lease.Labels = map[string]string{topology.LeaseLabel: "true"}
	f.create(lease, report)
	return report, lease
}

func TestFault14TopologiesGoWithTheirNodeOrGroup(t *testing.T) {
	f := newFixture(t)
	doomed := mco.NewNode("doomed", "kept")
	f.create(doomed, mco.NewNode("stays", "kept"), mco.NewNode("dropped", "dropped"), mco.NewNode("dropped-stock", "dropped"), mco.NewNode("outside"))
	instance := f.exporters("nodeGroups: [{poolName: kept}, {poolName: dropped}]")
	stays, _ := f.publish("stays", "kept", "restricted")
	dropped, droppedLease := f.publish("dropped", "dropped", "restricted")
	ofDoomed, droppedStock, foreign := stockTopology("doomed", "restricted"), stockTopology("dropped-stock", "restricted"), stockTopology("outside", "none")
	foreign.Annotations = nil
	f.create(ofDoomed, droppedStock, foreign)
	pod := &corev1.Pod{ObjectMeta: named(f.namespace, "exporter"), Spec: corev1.PodSpec{NodeName: "dropped", Containers: []corev1.Container{{Name: "c", Image: "i"}}}}
	pod.Labels = rte.PodLabels()
	f.create(pod)
	f.start()
	await(f, f.daemonSet("dropped"))

	f.delete(doomed)
	f.Eventually(f.gone(ofDoomed)).Should(BeTrue())

	f.replaceSpec(instance, "{nodeGroups: [{poolName: kept}]}")
	for _, object := range []client.Object{f.daemonSet("dropped"), f.configMap("dropped"), droppedStock} {
		f.Eventually(f.gone(object)).Should(BeTrue(), object.GetName())
	}
	f.settle()
	f.Expect(f.gone(dropped)()).To(BeFalse(), "its exporter still runs")
	f.delete(pod)
	f.Eventually(f.gone(dropped)).Should(BeTrue())
	f.Expect(f.gone(droppedLease)()).To(BeTrue())
	f.Expect(f.gone(stays)()).To(BeFalse())

	f.delete(instance)
	f.Eventually(f.gone(stays)).Should(BeTrue())
	f.create(stockTopology("dropped-stock", "none")) // With no resource, it is someone else's.
	f.settle()
	f.Expect(f.gone(foreign)()).To(BeFalse())
	f.Expect(f.gone(droppedStock)()).To(BeFalse())
}

func TestANewNodesTopologyOutlivesAStaleCache(t *testing.T) {
	f := newFixture(t)
	f.start()
	await(f, f.exporters("nodeGroups: [{poolName: a}]"), hasCondition("NodeTopologyUsable", "False", "NoNodes", ""))
	defer f.proxy.HoldWatches("nodes")()
	f.create(mco.NewNode("new", "a"))
	report, _ := f.publish("new", "a", "restricted")
	orphan, _ := f.publish("never", "a", "restricted")
	f.Eventually(f.gone(orphan)).Should(BeTrue())
	f.Expect(f.gone(report)()).To(BeFalse())
}

func TestConditionNamesNodesWithoutUsableTopology(t *testing.T) {
	f := newFixture(t)
	f.create(mco.NewNode("good", "a"), mco.NewNode("silent", "a"), mco.NewNode("unaligned", "a"), mco.NewNode("outside"))
	instance := f.exporters("nodeGroups: [{poolName: a}]")
	good, lease := f.publish("good", "a", "single-numa-node")
	unaligned, _ := f.publish("unaligned", "a", "none")
	f.start()
	f.rollOut("a")
	usable := func(status metav1.ConditionStatus, reason, message string) OmegaMatcher {
		return hasCondition("NodeTopologyUsable", status, reason, message)
	}
	await(f, instance, available(), usable("False", "TopologyMissing", "no NodeResourceTopology on silent:"), usable("False", "TopologyMissing", "nothing on unaligned:"))
	f.Expect(f.metric(`nodeworks_numa_unusable_nodes{reason="TopologyMissing"}`)).To(BeEquivalentTo(1))

	f.create(stockTopology("silent", "restricted"))
	await(f, instance, usable("False", "TopologyManagerPolicyNone", "unaligned"))
	unaligned.Attributes[0].Value = "best-effort"
	f.must(cluster.Client.Update(f.ctx, unaligned))
	await(f, instance, usable("True", "", ""))
	f.expectNoWrites(func() { f.patch(good, "zones: [{name: node-1, type: Node}]") })

	// The Lease runs out with no event.
	lease.Spec = coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(1))}
	f.must(cluster.Client.Update(f.ctx, lease))
	await(f, instance, usable("False", "TopologyStale", "on good:"))
	f.patch(lease, "spec: {leaseDurationSeconds: 3600}")
	await(f, instance, usable("True", "", ""))
}
