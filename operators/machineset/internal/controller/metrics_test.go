package controller_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
)

func TestASetsProblemsShowUntilTheyEndOrItGoes(t *testing.T) {
	w := newWorld(t)
	set, invalid := w.addSet("workers", 1), w.addSet("invalid", 1_000_000)
	w.create(sim.NewMember(set, "a"))
	address, err := testenv.FreeAddress()
	w.Expect(err).NotTo(HaveOccurred())
	w.start("--leader-elect", "--metrics-bind-address="+address)
	scrape := func() (string, error) { return testenv.Get(w.ctx, "http://"+address+"/metrics", "") }

	w.fail("a")
	w.Eventually(scrape).Should(And(
		ContainSubstring(`nodeworks_problem{condition="MachinesFailed",kind="MachineSet",name="workers",object_namespace=%q,reason="MachinesFailed"} 1`, w.namespace),
		ContainSubstring(`nodeworks_problem{condition="InvalidSpec",kind="MachineSet",name="invalid"`),
		ContainSubstring(`nodeworks_machineset_machine_writes_total{action="delete",result="error"} 0`),
		MatchRegexp(`nodeworks_lease_renewed_timestamp_seconds\{.*\} [1-9]`)))

	w.Expect(w.client.Delete(w.ctx, w.machine("a"))).To(Succeed())
	w.Expect(w.client.Delete(w.ctx, invalid)).To(Succeed())
	w.Eventually(scrape).ShouldNot(ContainSubstring("nodeworks_problem{"))
}
