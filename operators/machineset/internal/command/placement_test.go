package command_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func TestOnOpenShiftItServesOnlyStocksNamespace(t *testing.T) {
	s := on(t, openShift)
	elsewhere := s.addSet(s.NewNamespace(t), "elsewhere", 1)
	ours := s.startOurs()
	s.Eventually(s.replicasOf(s.addSet(machineset.StockNamespace, "defaults", 1))).Should(BeEquivalentTo(1))
	s.Expect(s.leaseIn(machineset.StockNamespace)()).To(heldByUsFor(137))
	s.Expect(ours.proxy.Requests(faultproxy.On("watch", "machinesets"))).To(HaveEach(HaveField("Namespace", machineset.StockNamespace)))
	s.Expect(s.replicasOf(elsewhere)()).To(BeZero())
}

func TestFlagsMoveTheLease(t *testing.T) {
	s := on(t, openShift)
	served, forLease := s.NewNamespace(t), s.NewNamespace(t)
	s.startOurs("--namespace=" + served)
	s.Eventually(s.leaseIn(served)).Should(heldByUsFor(137))
	s.startOurs("--namespace="+s.NewNamespace(t), "--leader-elect-resource-namespace="+forLease)
	s.Eventually(s.leaseIn(forLease)).Should(heldByUsFor(137))
}

func TestASingleNodeClusterGetsTheLongerLease(t *testing.T) {
	s := on(t, openShift)
	s.Expect(sim.SetTopology(s.ctx, s.Cluster, "SingleReplica")).To(Succeed())
	t.Cleanup(func() { s.Expect(sim.SetTopology(context.Background(), s.Cluster, "HighlyAvailable")).To(Succeed()) })
	s.startOurs()
	s.Eventually(s.leaseIn(machineset.StockNamespace)).Should(heldByUsFor(270))
}

func TestOnPlainKubernetes(t *testing.T) {
	cluster, err := testenv.Start(testenv.Options{AddToScheme: sim.Kinds})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	s := on(t, cluster)
	t.Cleanup(func() { s.Expect(cluster.Stop()).To(Succeed()) })
	s.Expect(s.Install(s.ctx, sim.Manifests)).To(Succeed())

	withoutCRDs := s.startOurs()
	s.Expect(withoutCRDs.Wait()).To(MatchError("exit status 1"))
	s.Expect(withoutCRDs.Log()).To(ContainSubstring("install the Machine and MachineSet CRDs"))

	s.Expect(sim.InstallCRDs(s.ctx, cluster, sim.Default)).To(Succeed())
	ours := s.startOurs()
	for range 2 {
		s.Eventually(s.replicasOf(s.addSet(s.NewNamespace(t), "workers", 1))).Should(BeEquivalentTo(1))
	}
	s.Expect(s.leaseIn(sim.OperatorNamespace)()).To(heldByUsFor(137))

	// A stock controller installed now would elect through another Lease.
	s.Expect(s.Client.Create(s.ctx, &corev1.Namespace{Name: machineset.StockNamespace})).To(Succeed())
	s.Eventually(ours.Done()).Should(BeClosed())
	s.Expect(ours.Log()).To(ContainSubstring("namespace openshift-machine-api has appeared"))
}

func TestBadFlagsAreRefusedBeforeAnyWrite(t *testing.T) {
	s := on(t, openShift)
	for flag, message := range map[string]string{
		"--webhook-enabled=true":           "this operator serves no webhooks",
		"--leader-elect-lease-duration=1s": "it must be at least 2s",
		"--feature-gates=A=maybe":          "invalid value of A",
		"--no-such-flag":                   "see machineset-operator --help",
	} {
		ours := s.startOurs(flag)
		s.Expect(ours.Wait()).To(MatchError("exit status 1"), flag)
		s.Expect(ours.Log()).To(ContainSubstring(message))
		s.Expect(ours.proxy.Requests(faultproxy.Writes)).To(BeEmpty())
	}
}
