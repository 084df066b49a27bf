package controller_test

import (
	"context"
	"net/http"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func TestFault04_RestartInMidScaleEndsExact(t *testing.T) {
	w := newWorld(t)
	operator := w.start()
	stopHolding := w.proxy.Inject(creates.After(3), faultproxy.HoldUntil(nil))
	set := w.addSet("workers", 10)
	w.Eventually(w.count(creates)).Should(Equal(7))
	operator.Kill()
	stopHolding()

	w.start()
	w.awaitReplicas(set, 10)
	w.nudge(set)
	w.expectExactly(10)
}

// slowServer carries out a request once release is closed, even if its sender has left by then.
func slowServer(release <-chan struct{}) faultproxy.Fault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			<-release
			next.ServeHTTP(w, r.WithContext(context.WithoutCancel(r.Context())))
		})
	}
}

func TestFault04_NewLeaderInMidScaleEndsExact(t *testing.T) {
	w := newWorld(t)
	leader := w.start("--leader-elect=true")
	standbyProxy := w.newProxy()
	standby := w.launch(standbyProxy)
	w.Eventually(standby.Log).Should(ContainSubstring("The Lease has a new holder"))
	standbyProxy.HoldWatches("machines")

	release, finishWrites := context.WithCancel(w.ctx)
	w.proxy.Inject(creates.After(3), slowServer(release.Done()))
	set := w.addSet("workers", 10)
	w.Eventually(w.count(creates)).Should(Equal(7))
	leader.Signal(syscall.SIGTERM)
	// The standby looks every 2 s, and must not get the Lease while four creates are under way.
	w.Consistently(standby.Log, 6*time.Second).ShouldNot(ContainSubstring(sim.ServingLogLine))
	finishWrites()

	w.Expect(leader.Wait()).To(Succeed())
	w.awaitReplicas(set, 10)
	w.nudge(set)
	w.Expect(w.machineNames()).To(HaveLen(10))
	w.Expect(standbyProxy.Requests(machineWrites)).To(HaveLen(3))
}
