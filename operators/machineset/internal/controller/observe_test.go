package controller_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func TestObserveOnlyReportsItsPlanAndWritesNothing(t *testing.T) {
	w := newWorld(t)
	set := w.addSet("workers", 5)
	w.create(sim.NewMember(set, "a"))
	w.create(sim.NewOrphan(set, "b"))
	w.addSet("invalid", 1_000_000)
	address, err := testenv.FreeAddress()
	w.Expect(err).NotTo(HaveOccurred())
	observer := w.launch(w.proxy, "--observe-only", "--metrics-bind-address="+address)
	w.Eventually(observer.Log).Should(And(ContainSubstring(`adopt=["b"] create=3 delete=[]`), ContainSubstring(`leftAlone="spec.replicas`)))

	w.mark("b")
	w.scale(set, 1)
	w.Eventually(observer.Log).Should(ContainSubstring(`create=0 delete=["b (marked for deletion)"]`))
	w.Eventually(func() (string, error) { return testenv.Get(w.ctx, "http://"+address+"/metrics", "") }).Should(ContainSubstring(
		`nodeworks_machineset_planned_writes{action="delete",name="workers",object_namespace="` + w.namespace + `"} 1`))

	w.Expect(observer.Stop()).To(Succeed())
	w.Expect(w.proxy.Requests(func(r faultproxy.Request) bool { return faultproxy.Writes(r) || r.Resource == "leases" })).To(BeEmpty())
}
