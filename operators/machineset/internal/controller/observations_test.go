package controller_test

import (
	"slices"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func (w *world) machines() []machinev1.Machine {
	var list machinev1.MachineList
	w.Expect(w.client.List(w.ctx, &list, client.InNamespace(w.namespace))).To(Succeed())
	return list.Items
}

func (w *world) machineNames() []string {
	var names []string
	for _, machine := range w.machines() {
		names = append(names, machine.Name)
	}
	return names
}

func (w *world) reread(set *machinev1.MachineSet) *machinev1.MachineSet {
	live := &machinev1.MachineSet{}
	w.Expect(w.client.Get(w.ctx, client.ObjectKeyFromObject(set), live)).To(Succeed())
	return live
}

func (w *world) statusOf(set *machinev1.MachineSet) func() machinev1.MachineSetStatus {
	return func() machinev1.MachineSetStatus { return w.reread(set).Status }
}

// conditionOf yields the zero condition while the set has none of that type.
func (w *world) conditionOf(set *machinev1.MachineSet, conditionType machinev1.ConditionType) func() machinev1.Condition {
	return func() machinev1.Condition {
		conditions := w.reread(set).Status.Conditions
		if i := slices.IndexFunc(conditions, func(c machinev1.Condition) bool { return c.Type == conditionType }); i >= 0 {
			return conditions[i]
		}
		return machinev1.Condition{}
	}
}

// awaitReplicas waits until the status answers the set's latest spec with that count.
func (w *world) awaitReplicas(set *machinev1.MachineSet, replicas int32) {
	w.t.Helper()
	w.Eventually(w.statusOf(set)).Should(And(HaveField("Replicas", replicas), HaveField("ObservedGeneration", w.reread(set).Generation)))
}

// eventsOf yields the texts of the events with that reason.
func (w *world) eventsOf(reason string) func() []string {
	return func() []string {
		var list eventsv1.EventList
		w.Expect(w.client.List(w.ctx, &list, client.InNamespace(w.namespace), client.MatchingFields{"reason": reason})).To(Succeed())
		var notes []string
		for _, event := range list.Items {
			notes = append(notes, event.Note)
		}
		return notes
	}
}

func (w *world) count(match faultproxy.Match) func() int {
	return func() int { return w.proxy.Count(match) }
}

// unanswered matches requests that the proxy has not yet had an answer to.
func unanswered(match faultproxy.Match) faultproxy.Match {
	return func(r faultproxy.Request) bool { return match(r) && r.Code == 0 }
}

// expectExactly checks that the operator made that many Machines in all, so there never was a surplus.
func (w *world) expectExactly(count int) {
	w.t.Helper()
	w.Expect(w.machineNames()).To(HaveLen(count))
	w.Expect(w.proxy.Requests(storedCreates)).To(HaveLen(count))
	w.Expect(w.proxy.Requests(deletes)).To(BeEmpty())
}
