package controller_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func (w *world) detach(name string) {
	w.patch(w.machine(name), `{"metadata":{"labels":{%q:null}}}`, sim.SetLabel)
}

func (w *world) ownersOf(name string) []metav1.OwnerReference {
	machine := w.machine(name)
	w.Expect(w.client.Get(w.ctx, client.ObjectKeyFromObject(machine), machine)).To(Succeed())
	return machine.OwnerReferences
}

func TestAnOrphanIsAdoptedAndKeepsItsOtherOwners(t *testing.T) {
	w := newWorld(t)
	set := w.addSet("workers", 1)
	other := metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: "inventory", UID: "inventory-uid"}
	orphan := sim.NewOrphan(set, "orphan")
	orphan.OwnerReferences = []metav1.OwnerReference{other}
	w.create(orphan)
	w.start()

	w.awaitReplicas(set, 1)
	w.Expect(w.ownersOf("orphan")).To(ConsistOf(other, sim.NewMember(set, "").OwnerReferences[0]))
	w.Expect(w.proxy.Requests(creates)).To(BeEmpty())
	w.Eventually(w.eventsOf("MachinesAdopted")).Should(ConsistOf(HaveSuffix(": orphan")))
}

func TestAnOrphanThatAppearsLaterIsAdopted(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a")
	w.create(sim.NewOrphan(set, "b"))
	w.Eventually(w.machineNames).Should(ConsistOf("b"))
	w.Expect(w.ownersOf("b")).To(ConsistOf(HaveField("UID", set.UID)))
}

func TestASetThatDoesNotSelectByItsNameAdoptsToo(t *testing.T) {
	w := newWorld(t)
	set := w.addSet("workers", 1, func(set *machinev1.MachineSet) { delete(set.Spec.Selector.MatchLabels, sim.SetLabel) })
	w.create(sim.NewMember(set, "member"))
	w.start()
	w.awaitReplicas(set, 1)
	time.Sleep(time.Second) // else the pass after the status write would find the orphan with no event
	w.create(sim.NewOrphan(set, "orphan"))
	w.Eventually(w.eventsOf("MachinesAdopted")).Should(ConsistOf(HaveSuffix(": orphan")))
}

func TestAMachineOfAnEarlierSetOfTheSameNameIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	set := w.addSet("workers", 1)
	foreign := sim.NewMember(set, "foreign")
	foreign.OwnerReferences[0].UID = "an-earlier-set"
	w.create(foreign)
	w.start()
	w.awaitReplicas(set, 1)
	w.Expect(w.machineNames()).To(ConsistOf("foreign", HavePrefix("workers-")))
	w.scale(set, 0)
	w.awaitReplicas(set, 0)
	w.Expect(w.machineNames()).To(ConsistOf("foreign"))
}

func TestADetachedMachineIsReplacedNotDeleted(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a")
	w.detach("a")
	w.Eventually(w.machineNames).Should(ConsistOf("a", HavePrefix("workers-")))
	w.scale(set, 0)
	w.awaitReplicas(set, 0)
	w.Expect(w.machineNames()).To(ConsistOf("a"))
	w.Expect(w.ownersOf("a")).To(ConsistOf(HaveField("UID", set.UID)))
}

func TestADrainingMachineIsReplacedAtOnce(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a")
	w.patch(w.machine("a"), `{"metadata":{"finalizers":[%q]}}`, machinev1.MachineFinalizer)
	w.Expect(w.client.Delete(w.ctx, w.machine("a"))).To(Succeed())
	w.Eventually(w.machineNames).Should(ConsistOf("a", HavePrefix("workers-")))
	w.nudge(set)
	w.awaitReplicas(set, 1)
	w.Expect(w.proxy.Requests(machineWrites)).To(HaveLen(1))
}

func TestFault12_FailedAdoptionIsRetriedBeforeAnyCreate(t *testing.T) {
	w := newWorld(t)
	set := w.addSet("workers", 1)
	w.create(sim.NewOrphan(set, "orphan"))
	w.proxy.Inject(adoptions.Nth(1), faultproxy.Before(func(context.Context) {
		w.patch(w.machine("orphan"), `{"metadata":{"annotations":{"example.com/provider":"busy"}}}`)
	}))
	stopRefusing := w.proxy.Inject(adoptions.After(1), faultproxy.Refuse(apierrors.NewInternalError(errors.New("the webhook is down"))))
	w.start()
	w.Eventually(w.conditionOf(set, "ReplicaFailure")).Should(HaveField("Reason", "AdoptFailed"))
	stopRefusing()

	w.awaitReplicas(set, 1)
	w.Expect(w.proxy.Requests(adoptions)[0].Code).To(Equal(http.StatusConflict))
	w.Expect(w.proxy.Requests(creates)).To(BeEmpty())
	w.Expect(w.machineNames()).To(ConsistOf("orphan"))
}

func TestFault13_OnlyOneOfTwoSetsGetsAnOrphan(t *testing.T) {
	w := newWorld(t)
	first := w.addSet("first", 1)
	second := w.addSet("first", 1, func(set *machinev1.MachineSet) { set.Name = "second" })
	w.create(sim.NewOrphan(first, "orphan"))
	release := make(chan struct{})
	w.proxy.Inject(adoptions, faultproxy.HoldUntil(release))
	w.start()
	w.Eventually(w.count(adoptions)).Should(Equal(2))
	close(release)

	w.awaitReplicas(first, 1)
	w.awaitReplicas(second, 1)
	w.Expect(w.proxy.Requests(adoptions)).To(ConsistOf(HaveField("Code", http.StatusOK), HaveField("Code", http.StatusConflict)))
	w.Expect(w.ownersOf("orphan")).To(HaveLen(1))
	w.Expect(w.machineNames()).To(HaveLen(2))
}

// deleteAndOrphan does what the garbage collector does for a delete with orphan propagation.
func (w *world) deleteAndOrphan(set *machinev1.MachineSet, machines ...string) {
	w.Expect(w.client.Delete(w.ctx, set, client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
	for _, name := range machines {
		w.patch(w.machine(name), `{"metadata":{"ownerReferences":null}}`)
	}
}

func TestFault14_DeletedSetWithAStaleCopyAdoptsNothing(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b")
	w.proxy.HoldWatches("machinesets")
	w.deleteAndOrphan(set, "a", "b")
	w.Eventually(w.count(setReads)).ShouldNot(BeZero())
	w.Consistently(w.count(machineWrites), time.Second).Should(BeZero())
}

func TestFault14_SetDeletedBetweenTwoReadsAdoptsNothing(t *testing.T) {
	w := newWorld(t)
	set := w.serve(random, "a", "b")
	w.proxy.Inject(machineLists.Nth(1), faultproxy.Before(func(context.Context) { w.deleteAndOrphan(set.DeepCopy(), "a", "b") }))
	w.scale(set, 3)
	w.Eventually(func() []metav1.OwnerReference { return w.ownersOf("b") }).Should(BeEmpty())
	w.Eventually(w.count(unanswered(machineLists))).Should(BeZero())
	w.Consistently(w.count(machineWrites), time.Second).Should(BeZero())
}
