package mcp_test

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

func isDeletion(r faultproxy.Request) bool { return r.Verb == "delete" }

// dieAfter lets n more writes through and then fails the call for good, which leaves the cluster as a crash does.
func (f *fixture) dieAfter(n int, call func() error) (died bool) {
	f.THelper()
	defer f.proxy.Inject(faultproxy.Match(faultproxy.Writes).After(n),
		faultproxy.Refuse(apierrors.NewForbidden(mcfgv1.Resource("any"), "", errors.New("crashed"))))()
	err := call()
	if err != nil {
		f.Expect(err).To(MatchError(ContainSubstring("crashed")))
	}
	return err != nil
}

func newCustomPoolFixture(t *testing.T) *fixture {
	t.Helper()
	return newFixture(t, mco.NewPool("cnf"), mco.NewConfig("rt", "cnf", map[string]string{"/etc/rt": ""}), mco.NewNode("a", "worker", "cnf"))
}

func TestFault09PlainWorkerIsReverted(t *testing.T) {
	f := newFixture(t, mco.NewNode("a", "worker"))
	before := f.snapshot()
	revert, err := mcp.ApplyKubeletConfigToNode(f.ctx, f.client, "a", "tuned", settings(manyPods))
	f.Expect(err).NotTo(HaveOccurred())
	f.Expect(f.node("a").Labels).To(HaveKey(mcp.NodeRolePrefix + "worker"))
	generatedForEveryPool := mco.NewConfig("98-tuned-generated-kubelet", "tuned", nil)
	generatedForEveryPool.Annotations = map[string]string{"machineconfiguration.openshift.io/generated-by-controller-version": "1"}
	f.create(generatedForEveryPool)

	f.Expect(revert(f.ctx)).To(Succeed())
	f.Expect(f.kubeletSettings("a")).To(Equal("{}"))
	f.Expect(f.Reboots("a")).To(Equal(2))
	f.Eventually(f.snapshot).Should(Equal(before))
}

func TestFault15ObjectsOutliveTheNodesUseOfThem(t *testing.T) {
	f := newCustomPoolFixture(t)
	f.Expect(f.tune("a", "tuned", manyPods)).To(Succeed())
	finish := f.Hold("a")
	revert := f.start(func(o mcp.Option) error { return f.revert("a", o) })
	revert.waitsFor("node a is updating to rendered-cnf-")
	f.Expect(f.proxy.Requests(isDeletion)).To(BeEmpty())
	finish()
	f.Expect(revert.result()).To(Succeed())
	f.Expect(mcp.IsNodeDone(f.node("a"), f.pool("cnf"))).To(BeTrue())
}

func TestFault15PoolThatAnotherNodeJoinedIsKept(t *testing.T) {
	f := newFixture(t, mco.NewNode("a", "worker"), mco.NewNode("b", "worker"))
	f.Expect(f.tune("a", "tuned", manyPods)).To(Succeed())
	edit(f, "b", func(n *corev1.Node) { n.Labels[mcp.NodeRolePrefix+"tuned"] = "" })
	f.settle()
	f.Expect(f.revert("a")).To(MatchError(ContainSubstring("node b uses pool tuned")))

	finish := f.Hold("b")
	edit(f, "b", func(n *corev1.Node) { delete(n.Labels, mcp.NodeRolePrefix+"tuned") })
	f.Expect(f.revert("a")).To(MatchError(mcp.ErrRefused))
	f.Expect(f.proxy.Requests(isDeletion)).To(BeEmpty())
	finish()
	f.settle()
	f.Expect(f.revert("a")).To(Succeed())
}

func TestFault16RevertUndoesAnApplyThatDiedAtAnyWrite(t *testing.T) {
	f := newCustomPoolFixture(t)
	before := f.snapshot()
	for writes, died := 0, true; died; writes++ {
		died = f.dieAfter(writes, func() error { return f.tune("a", "tuned", manyPods) })
		f.Expect(f.revert("a")).To(Succeed())
		f.Eventually(f.snapshot).Should(Equal(before), "after %d writes", writes)

		sent := f.proxy.Count(faultproxy.Writes)
		f.Expect(f.revert("a")).To(Succeed())
		f.Expect(f.proxy.Count(faultproxy.Writes)).To(Equal(sent))
	}
	f.Expect(f.Reboots("a")).To(Equal(2), "only the run that moved the node reboots it")
}

func TestFault16RevertFinishesOneThatDiedAtAnyWrite(t *testing.T) {
	f := newCustomPoolFixture(t)
	before := f.snapshot()
	for writes, died := 0, true; died; writes++ {
		f.Expect(f.tune("a", "tuned", manyPods)).To(Succeed())
		died = f.dieAfter(writes, func() error { return f.revert("a") })
		f.Expect(f.revert("a")).To(Succeed())
		f.Eventually(f.snapshot).Should(Equal(before), "after %d writes", writes)
		f.Expect(f.Reboots("a")).To(Equal(2 * (writes + 1)))
	}
}

func TestFault16NodeThatTheConfigDegradedIsRecovered(t *testing.T) {
	f := newCustomPoolFixture(t)
	before := f.snapshot()
	f.Break("a", "kubelet does not start")
	f.Expect(f.tune("a", "tuned", manyPods)).To(And(MatchError(mcp.ErrDegraded), MatchError(ContainSubstring("kubelet does not start"))))

	// The node goes on showing that failure after it has been told to return.
	finish := f.Hold("a")
	revert := f.start(func(o mcp.Option) error { return f.revert("a", o) })
	f.Expect(revert.waitsFor("yet to recover").Pools).To(ConsistOf(HaveField("Name", "cnf")))
	f.awaitCondition("cnf", mcfgv1.MachineConfigPoolDegraded)
	finish()
	f.Expect(revert.result()).To(Succeed())
	f.Eventually(f.snapshot).Should(Equal(before))
}

func TestLostRepliesChangeNothing(t *testing.T) {
	f := newCustomPoolFixture(t)
	before := f.snapshot()
	for _, write := range [][2]string{
		{"patch", "machineconfigpools"}, {"patch", "kubeletconfigs"}, {"patch", "nodes"}, {"delete", "kubeletconfigs"}, {"delete", "machineconfigpools"},
	} {
		f.proxy.Inject(faultproxy.On(write[0], write[1]).Nth(1), faultproxy.DropReply)
	}
	f.Expect(f.tune("a", "tuned", manyPods)).To(Succeed())
	f.Expect(f.revert("a")).To(Succeed())
	f.Eventually(f.snapshot).Should(Equal(before))
	f.Expect(f.Reboots("a")).To(Equal(2))
}

func TestNodeThatChangesPoolDuringApplyIsLeftThere(t *testing.T) {
	f := newCustomPoolFixture(t)
	f.proxy.Inject(faultproxy.On("patch", "nodes").Nth(1), faultproxy.Before(func(context.Context) {
		edit(f, "a", func(n *corev1.Node) { delete(n.Labels, mcp.NodeRolePrefix+"cnf") })
	}))
	f.Expect(f.tune("a", "tuned", manyPods)).To(MatchError(ContainSubstring("moved from pool cnf to worker")))
	f.Expect(f.node("a").Annotations).NotTo(HaveKey(mcp.TuningAnnotation))
}

func TestRevertStopsAtAPausedPoolAndCleansUpAfterALostNode(t *testing.T) {
	f := newCustomPoolFixture(t)
	f.Expect(f.tune("a", "tuned", manyPods)).To(Succeed())
	edit(f, "cnf", func(p *mcfgv1.MachineConfigPool) { p.Spec.Paused = true })
	f.Expect(f.revert("a")).To(MatchError(mcp.ErrPaused))
	f.Expect(f.proxy.Requests(isDeletion)).To(BeEmpty())

	f.Expect(cluster.Client.Delete(f.ctx, f.node("a"))).To(Succeed())
	f.Expect(f.revert("a")).To(Succeed())
	f.Eventually(f.snapshot).ShouldNot(ContainElement(ContainSubstring("tuned")))
}
