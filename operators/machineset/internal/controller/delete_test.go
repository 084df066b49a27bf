package controller_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/planner"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

const (
	random = machinev1.RandomMachineSetDeletePolicy
	newest = machinev1.NewestMachineSetDeletePolicy
	oldest = machinev1.OldestMachineSetDeletePolicy
)

// shrinkTo scales the set to as many Machines as are named, and checks that those are the ones left.
func (w *world) shrinkTo(set *machinev1.MachineSet, survivors ...string) {
	w.t.Helper()
	w.scale(set, int32(len(survivors)))
	w.awaitReplicas(set, int32(len(survivors)))
	w.Expect(w.machineNames()).To(ConsistOf(survivors))
}

func TestAgeDecidesUnderNewestAndOldest(t *testing.T) {
	w := newWorld(t)
	set := w.addSet("workers", 3, withPolicy(newest))
	for _, name := range []string{"b-oldest", "a-middle", "c-newest"} {
		machine := sim.NewMember(set, name)
		w.create(machine)
		time.Sleep(time.Until(machine.CreationTimestamp.Add(time.Second))) // timestamps count whole seconds
	}
	w.start()
	w.shrinkTo(set, "b-oldest", "a-middle")
	w.patch(set, `{"spec":{"deletePolicy":"Oldest"}}`)
	w.shrinkTo(set, "a-middle")
	w.Eventually(w.eventsOf("MachinesDeleted")).Should(ConsistOf(
		"Deleted Machines (newest; the set wants 2): c-newest", "Deleted Machines (oldest; the set wants 1): b-oldest"))
}

func TestRandomGivesUpTheLeastUsefulFirst(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a-ready", "b-ready", "c-not-ready", "d-no-node", "e-failed")
	w.provision("a-ready", "b-ready", "c-not-ready", "e-failed")
	w.Eventually(w.statusOf(set)).Should(HaveField("ReadyReplicas", int32(4)))
	w.fail("e-failed")
	w.Expect(sim.SetReady(w.ctx, w.client, w.nodeOf("c-not-ready"), corev1.ConditionFalse)).To(Succeed())
	w.Eventually(w.statusOf(set)).Should(HaveField("ReadyReplicas", int32(3)))

	w.shrinkTo(set, "a-ready", "b-ready", "c-not-ready", "d-no-node")
	w.shrinkTo(set, "a-ready", "b-ready", "c-not-ready")
	w.shrinkTo(set, "a-ready", "b-ready")
	w.shrinkTo(set, "b-ready")
}

func TestEitherMarkCountsUnlessItIsEmpty(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b-empty", "c-old-mark", "d-false")
	const annotate = `{"metadata":{"annotations":{%q:%q}}}`
	w.patch(w.machine("c-old-mark"), annotate, planner.OldDeleteAnnotation, "yes")
	w.patch(w.machine("d-false"), annotate, planner.DeleteAnnotation, "false")
	w.patch(w.machine("b-empty"), annotate, planner.DeleteAnnotation, "")
	w.Eventually(w.eventsOf("EmptyDeleteMark")).Should(ConsistOf(HaveSuffix(": b-empty")))
	w.nudge(set)
	w.Expect(w.proxy.Requests(deletes)).To(BeEmpty(), "a mark alone deletes nothing")

	w.shrinkTo(set, "a", "b-empty")
	w.shrinkTo(set, "b-empty")
}

func TestFault05_MarkCountsBeforeTheCacheHasIt(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b", "c")
	w.proxy.HoldWatches("machines")
	w.mark("b")
	w.shrinkTo(set, "a", "c")
}

func TestFault06_MarkedGoesBeforeErrored(t *testing.T) {
	t.Parallel()
	// In each case age and name would both pick the errored one.
	for policy, created := range map[machinev1.MachineSetDeletePolicy][]string{
		random: {"errored", "marked"}, oldest: {"errored", "marked"}, newest: {"marked", "errored"},
	} {
		t.Run(string(policy), func(t *testing.T) {
			w := newWorld(t)
			set := w.serve(policy, created...)
			w.fail("errored")
			w.mark("marked")
			w.shrinkTo(set, "errored")
		})
	}
}

func TestFault07_DeleteNotYetInTheCacheCostsNoSecondMachine(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b", "c")
	release := w.proxy.HoldWatches("machines")
	w.shrinkTo(set, "b", "c")
	w.mark("c")
	w.fail("b")
	w.nudge(set)
	release()
	w.Eventually(w.conditionOf(set, "MachinesFailed")).ShouldNot(BeZero())
	w.Expect(w.proxy.Requests(machineWrites)).To(HaveLen(1))
}

func TestFault07_DeleteStillOnItsWayCostsNoSecondMachine(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b", "c")
	deliver := make(chan struct{})
	w.proxy.Inject(deletes.Nth(1), faultproxy.Before(func(context.Context) { w.mark("c") }))
	w.proxy.Inject(deletes.Nth(1), faultproxy.DropReplyAndDeliverOn(deliver))
	w.scale(set, 2)
	w.awaitReplicas(set, 2)

	close(deliver)
	w.Eventually(w.count(unanswered(deletes))).Should(BeZero())
	w.Expect(w.machineNames()).To(ConsistOf("b", "c"))
}

// dateAhead shows one Machine as created in an hour, as an API server with a fast clock would.
func (w *world) dateAhead(name string) faultproxy.Fault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			answer := httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			var list machinev1.MachineList
			w.Expect(json.Unmarshal(answer.Body.Bytes(), &list)).To(Succeed())
			for i := range list.Items {
				if list.Items[i].Name == name {
					list.Items[i].CreationTimestamp = metav1.NewTime(time.Now().Add(time.Hour))
				}
			}
			out.Header().Set("Content-Type", "application/json")
			w.Expect(json.NewEncoder(out).Encode(list)).To(Succeed())
		})
	}
}

func TestFault08_MarkedGoesBeforeOneDatedAhead(t *testing.T) {
	w := newWorld(t)
	set := w.serve(newest, "b-ahead", "c-marked", "a")
	w.proxy.Inject(machineLists, w.dateAhead("b-ahead"))
	w.mark("c-marked")
	w.shrinkTo(set, "a", "b-ahead")
	w.shrinkTo(set, "a")
}

func TestFault09_VictimAlreadyGoneIsDone(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b")
	w.proxy.Inject(deletes.Nth(1), faultproxy.Before(func(ctx context.Context) {
		w.Expect(w.client.Delete(ctx, w.machine("a"))).To(Succeed())
	}))
	w.shrinkTo(set, "b")
	w.Expect(w.proxy.Requests(deletes)).To(ConsistOf(HaveField("Code", http.StatusNotFound)))
	w.Expect(w.proxy.Requests(statusWrites)).NotTo(ContainElement(HaveField("Body", ContainSubstring("ReplicaFailure"))))
}

func TestFault09_MachineThatReusesTheVictimsNameStays(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b")
	w.proxy.Inject(deletes.Nth(1), faultproxy.Before(func(ctx context.Context) {
		w.Expect(w.client.Delete(ctx, w.machine("a"))).To(Succeed())
		w.create(w.machine("a"))
	}))
	w.scale(set, 1)
	w.awaitReplicas(set, 1)
	w.Expect(w.machineNames()).To(ConsistOf("a", "b"))
}

func TestAVictimDetachedAtTheLastMomentStays(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b")
	w.proxy.Inject(deletes.Nth(1), faultproxy.Before(func(context.Context) { w.detach("a") }))
	w.scale(set, 1)
	w.awaitReplicas(set, 1)
	w.Expect(w.machineNames()).To(ConsistOf("a", "b"))
}

func TestARefusedDeleteShowsItsCauseAndPicksNoOtherMachine(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b")
	stopRefusing := w.proxy.Inject(deletes, faultproxy.Refuse(apierrors.NewForbidden(machinev1.Resource("machines"), "a", errors.New("change freeze"))))
	w.scale(set, 1)
	w.Eventually(w.conditionOf(set, "ReplicaFailure")).Should(And(
		HaveField("Reason", "DeleteFailed"), HaveField("Message", ContainSubstring("change freeze"))))
	stopRefusing()
	w.awaitReplicas(set, 1)
	w.Expect(w.proxy.Requests(deletes)).To(HaveEach(HaveField("Name", "a")))
}
