package controller_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
)

func TestAnUnreadableMachineStillCountsAndStopsNoOtherSet(t *testing.T) {
	w := newWorld(t)
	odd := w.addSet("odd", 1)
	w.create(sim.NewMember(odd, "unreadable"))
	machine := &unstructured.Unstructured{}
	machine.SetGroupVersionKind(machinev1.GroupVersion.WithKind("Machine"))
	machine.SetNamespace(w.namespace)
	machine.SetName("unreadable")
	w.patchStatus(machine, `{"status":{"lastUpdated":"2026-01-01t00:00:00z"}}`)
	t.Cleanup(func() { w.Expect(w.client.Delete(context.WithoutCancel(t.Context()), machine)).To(Succeed()) })
	w.Expect(w.client.List(w.ctx, &machinev1.MachineList{}, client.InNamespace(w.namespace))).NotTo(Succeed())

	w.start()
	w.awaitReplicas(w.addSet("workers", 2), 2)
	w.awaitReplicas(odd, 1)
	w.Expect(w.proxy.Count(storedCreates)).To(Equal(2))
}
