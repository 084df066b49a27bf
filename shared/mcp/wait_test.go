package mcp_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeworks-operators/nodeworks/shared/mcp"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/mco"
)

func onPools(r faultproxy.Request) bool { return r.Resource == "machineconfigpools" }

func TestFault01UpdatedFromAnOlderConfigDoesNotCount(t *testing.T) {
	f := newFixture(t, mco.NewNode("a", "worker"), mco.NewNode("b", "worker"))
	release := f.HoldStatus("worker")
	f.create(workerConfig("change"))
	f.Eventually(func() bool { return mcp.HasSource(f.pool("worker").Spec.Configuration, "change") }).Should(BeTrue())
	f.Expect(mcp.HasCondition(f.pool("worker"), mcfgv1.MachineConfigPoolUpdated, corev1.ConditionTrue)).To(BeTrue())

	calls := []*call{
		f.start(func(o mcp.Option) error { return mcp.WaitForMCPUpdated(f.ctx, f.client, "worker", o) }),
		f.start(func(o mcp.Option) error {
			return mcp.WaitForCondition(f.ctx, f.client, "worker", mcfgv1.MachineConfigPoolUpdated, corev1.ConditionTrue, 0, o)
		}),
		f.start(func(o mcp.Option) error {
			return mcp.WaitForCondition(f.ctx, f.client, "worker", mcfgv1.MachineConfigPoolUpdating, corev1.ConditionFalse, 0, o)
		}),
	}
	for _, call := range calls {
		call.waitsFor("pool worker is updating")
	}
	finish := f.Hold("b")
	release()
	f.Expect(calls[0].waitsFor("1 of 2 nodes").Pools).To(ConsistOf(HaveField("UpdatedMachines", BeEquivalentTo(1))))
	finish()
	for _, call := range calls {
		f.Expect(call.result()).To(Succeed())
		f.Expect([]int{f.Reboots("a"), f.Reboots("b")}).To(Equal([]int{1, 1}))
	}
}

func TestFault01EachSignOfAnOlderStatusCounts(t *testing.T) {
	g := NewWithT(t)
	updated := mco.NewPool("worker")
	updated.Generation, updated.Spec.Configuration.Name = 2, "rendered-new"
	updated.Status = mcfgv1.MachineConfigPoolStatus{
		ObservedGeneration: 2, Configuration: updated.Spec.Configuration, MachineCount: 3, UpdatedMachineCount: 3, ReadyMachineCount: 3,
		Conditions: []mcfgv1.MachineConfigPoolCondition{{Type: mcfgv1.MachineConfigPoolUpdated, Status: corev1.ConditionTrue}},
	}
	g.Expect(mcp.StateOf(updated).Phase).To(Equal(mcp.Updated))
	for name, age := range map[string]func(*mcfgv1.MachineConfigPoolStatus){
		"generation":  func(s *mcfgv1.MachineConfigPoolStatus) { s.ObservedGeneration = 1 },
		"config":      func(s *mcfgv1.MachineConfigPoolStatus) { s.Configuration.Name = "rendered-old" },
		"updated":     func(s *mcfgv1.MachineConfigPoolStatus) { s.UpdatedMachineCount = 2 },
		"ready":       func(s *mcfgv1.MachineConfigPoolStatus) { s.ReadyMachineCount = 2 },
		"unavailable": func(s *mcfgv1.MachineConfigPoolStatus) { s.UnavailableMachineCount = 1 },
		"condition":   func(s *mcfgv1.MachineConfigPoolStatus) { s.Conditions = nil },
	} {
		pool := updated.DeepCopy()
		age(&pool.Status)
		g.Expect(mcp.StateOf(pool).Phase).To(Equal(mcp.Updating), name)
	}
}

func TestFault02RolloutThatIsAlreadyOverCounts(t *testing.T) {
	f := newFixture(t, mco.NewNode("a", "worker"))
	before := f.pool("worker")
	f.create(workerConfig("change"))
	f.settle()
	f.Expect(mcp.WaitForMCPStable(f.ctx, f.client, before)).To(Succeed())

	after := f.pool("worker")
	f.Expect(mcp.WaitForMCPStable(f.ctx, f.client, after, mcp.WithSource("change"))).To(Succeed())
	f.create(mco.NewNode("joined", "worker"))
	f.settle()
	f.Expect(mcp.WaitForMCPStable(f.ctx, f.client, after)).To(Succeed())
}

func TestWaitsCoverTheTimeBeforeRendering(t *testing.T) {
	config := workerConfig("old")
	f := newFixture(t, mco.NewNode("a", "worker"), config)
	before, release := f.pool("worker"), f.HoldRendering("worker")
	f.Expect(cluster.Client.Delete(f.ctx, config)).To(Succeed())
	calls := map[string]*call{
		"no rollout has begun": f.start(func(o mcp.Option) error { return mcp.WaitForMCPStable(f.ctx, f.client, before, o) }),
		"still has MachineConfig old": f.start(func(o mcp.Option) error {
			return mcp.WaitForMCPUpdated(f.ctx, f.client, "worker", o, mcp.WithoutSource("old"))
		}),
		"worker has yet to render": f.start(func(o mcp.Option) error { return mcp.WaitForAllMCPStable(f.ctx, f.client, o, mcp.AwaitRendering()) }),
		"may have yet to show": f.start(func(o mcp.Option) error {
			return mcp.WaitForAllMCPStable(f.ctx, f.client, o, mcp.AwaitNotice(mcp.NoticeTime/2))
		}),
	}
	for text, call := range calls {
		call.waitsFor(text)
	}
	anyPool := f.start(func(o mcp.Option) error { return mcp.WaitForAtLeastOneMCPUpdating(f.ctx, f.client, o) })
	anyPool.waitsFor("no rollout has begun")
	finish := f.Hold("a")
	release()
	f.Expect(anyPool.result()).To(Succeed())
	finish()
	for _, call := range calls {
		f.Expect(call.result()).To(Succeed())
		f.Expect(f.Reboots("a")).To(Equal(1))
	}
}

func TestRolloutThatNeverBeginsIsAnError(t *testing.T) {
	f := newFixture(t)
	// On a busy machine the first read may itself take longer than this.
	f.Eventually(func() error {
		return mcp.WaitForMCPStable(f.ctx, f.client, f.pool("worker"), mcp.WithStartTimeout(200*time.Millisecond))
	}).Should(MatchError(mcp.ErrNoRollout))
}

func TestFault03PoolWithoutMachinesIsAwaitedForALimitedTime(t *testing.T) {
	f := newBareFixture(t)
	f.create(mco.NewPool("new"))
	err := mcp.WaitForMCPUpdated(f.ctx, f.client, "new", mcp.WithTimeoutPerNode(200*time.Millisecond))
	f.Expect(err).To(And(MatchError(mcp.ErrTimeout), MatchError(context.DeadlineExceeded)))

	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	wait := f.start(func(o mcp.Option) error { return mcp.WaitForMCPUpdated(ctx, f.client, "new", o) })
	wait.waitsFor("0 of 0 nodes")
	cancel()
	f.Expect(wait.result()).To(And(MatchError(context.Canceled), MatchError(ContainSubstring("pool new is updating"))))
}

func TestFault04StalledPoolEndsTheWaitWithItsReason(t *testing.T) {
	f := newFixture(t, mco.NewNode("a", "worker"))
	wait := func(source string) error {
		return mcp.WaitForMCPUpdated(f.ctx, f.client, "worker", mcp.WithSource(source))
	}
	pause := func(paused bool) { edit(f, "worker", func(p *mcfgv1.MachineConfigPool) { p.Spec.Paused = paused }) }

	pause(true)
	f.Expect(wait("00-worker")).To(Succeed(), "a paused pool with nothing to do is updated")
	f.create(workerConfig("change"))
	f.Expect(wait("change")).To(And(MatchError(mcp.ErrPaused), Not(MatchError(mcp.ErrDegraded))))
	f.Expect(f.Reboots("a")).To(BeZero())

	repair := f.Break("a", "disk is full")
	pause(false)
	err := wait("change")
	f.Expect(err).To(And(MatchError(mcp.ErrDegraded), MatchError(ContainSubstring("disk is full"))))
	stalled, _ := errors.AsType[*mcp.StalledError](err)
	f.Expect(stalled.Pool.Name).To(Equal("worker"))

	repair()
	f.settle()
	broken := workerConfig("broken")
	broken.Spec.Config.Raw = []byte(`{"ignition":{"version":"9"}}`)
	f.create(broken)
	f.awaitCondition("worker", mcfgv1.MachineConfigPoolRenderDegraded)
	f.awaitCondition("worker", mcfgv1.MachineConfigPoolUpdated)
	f.Expect(wait("change")).To(And(MatchError(mcp.ErrDegraded), MatchError(ContainSubstring(`unknown version "9"`))))
}

func TestFault05LastingErrorsAreReported(t *testing.T) {
	f := newBareFixture(t)
	f.create(mco.NewPool("worker"))
	f.Expect(mcp.WaitForMCPUpdated(f.ctx, f.client, "typo")).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	f.Expect(mcp.WaitForPools(f.ctx, f.client, []string{"worker", "typo"})).To(MatchError(ContainSubstring(`"typo" not found`)))

	forbidden := faultproxy.Refuse(apierrors.NewForbidden(mcfgv1.Resource("machineconfigpools"), "", errors.New("no role")))
	for _, match := range []faultproxy.Match{onPools, faultproxy.On("watch", "machineconfigpools")} {
		remove := f.proxy.Inject(match, forbidden)
		f.Expect(mcp.WaitForMCPUpdated(f.ctx, f.client, "worker")).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
		f.Expect(mcp.WaitForAllMCPStable(f.ctx, f.client)).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
		f.Expect(mcp.WaitForAtLeastOneMCPUpdating(f.ctx, f.client)).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
		remove()
	}

	wait := f.start(func(o mcp.Option) error { return mcp.WaitForMCPUpdated(f.ctx, f.client, "worker", o) })
	wait.waitsFor("is updating")
	f.Expect(cluster.Client.Delete(f.ctx, f.pool("worker"))).To(Succeed())
	f.Expect(wait.result()).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

func TestFault05TransientErrorsAreRiddenOut(t *testing.T) {
	f := newFixture(t, mco.NewNode("a", "worker"))
	finish := f.Hold("a")
	f.create(workerConfig("change"))
	restore := f.proxy.Inject(onPools, faultproxy.Refuse(apierrors.NewServiceUnavailable("restarting")))
	wait := f.start(func(o mcp.Option) error {
		return mcp.WaitForMCPUpdated(f.ctx, f.client, "worker", o, mcp.WithSource("change"))
	})
	wait.waitsFor("restarting")

	reconnect := f.proxy.Inject(onPools, func(http.Handler) http.Handler {
		return http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	})
	restore()
	f.Expect(wait.waitsFor("trying again").Message).NotTo(ContainSubstring("restarting"))
	reconnect()
	wait.waitsFor("is updating")
	finish()
	f.Expect(wait.result()).To(Succeed())
}

func TestFault06AllPoolsAreSettledAtOneMoment(t *testing.T) {
	f := newFixture(t, mco.NewNode("m", "master"), mco.NewNode("w", "worker"))
	finishWorker, finishMaster := f.Hold("w"), f.Hold("m")
	f.create(workerConfig("change"))
	f.awaitCondition("worker", mcfgv1.MachineConfigPoolUpdating)
	wait := f.start(func(o mcp.Option) error { return mcp.WaitForAllMCPStable(f.ctx, f.client, o) })
	wait.waitsFor("pool worker is updating")

	f.create(mco.NewConfig("late", "master", map[string]string{"/etc/late": ""}))
	wait.waitsFor("pool master is updating")
	finishWorker()
	f.Eventually(func() string { return wait.waitsFor("pool master is updating").Message }).ShouldNot(ContainSubstring("worker"))

	// A degraded pool ends the wait although another, earlier by name, is still busy.
	f.Break("w", "disk is full")
	f.create(workerConfig("again"))
	f.Expect(wait.result()).To(And(MatchError(mcp.ErrDegraded), MatchError(ContainSubstring("pool worker is degraded"))))
	finishMaster()
}

func TestWaitDoesNotPoll(t *testing.T) {
	f := newBareFixture(t)
	f.create(mco.NewPool("worker"))
	wait := f.start(func(o mcp.Option) error {
		return mcp.WaitForCondition(f.ctx, f.client, "worker", mcfgv1.MachineConfigPoolDegraded, corev1.ConditionFalse, 0, o)
	})
	wait.waitsFor("pool worker")
	// One look at the start, one when the watch opens and one for its first event.
	f.Consistently(f.proxy.Count, time.Second).WithArguments(faultproxy.On("get", "machineconfigpools")).Should(BeNumerically("<=", 3))

	pool := f.pool("worker")
	pool.Status.Conditions = []mcfgv1.MachineConfigPoolCondition{{Type: mcfgv1.MachineConfigPoolDegraded, Status: corev1.ConditionFalse}}
	f.Expect(cluster.Client.Status().Update(f.ctx, pool)).To(Succeed())
	f.Expect(wait.result()).To(Succeed())
}
