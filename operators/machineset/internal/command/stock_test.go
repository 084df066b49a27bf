package command_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

var machineWrites = faultproxy.WritesTo("machines")

func (s *site) startStock() controller {
	proxy, err := faultproxy.Start(s.Config)
	s.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(proxy.Close)
	command, err := sim.Stock(s.Cluster, proxy.Config())
	s.Expect(err).NotTo(HaveOccurred())
	return controller{s.StartForTest(s.t, command), proxy}
}

func (s *site) scale(set *machinev1.MachineSet, replicas int32) {
	s.t.Helper()
	s.Expect(sim.Scale(s.ctx, s.Client, set, replicas)).To(Succeed())
	s.Eventually(s.replicasOf(set)).Should(Equal(replicas))
}

// shortenLease spares the test the 120 s for which a dead stock controller keeps the Lease.
func (s *site) shortenLease() {
	lease := &coordinationv1.Lease{}
	lease.Namespace, lease.Name = machineset.StockNamespace, machineset.LeaseName
	s.Expect(s.Client.Patch(s.ctx, lease, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"leaseDurationSeconds":1}}`)))).To(Succeed())
}

func TestBesideStockOnlyOneScalesAndHandoversCostNoMachine(t *testing.T) {
	s := on(t, openShift)
	stock := s.startStock()
	s.Eventually(stock.Log).Should(ContainSubstring(sim.ServingLogLine))
	ours := s.startOurs()
	s.Eventually(ours.Log).Should(ContainSubstring("thisReplica=false"))

	set := s.addSet(machineset.StockNamespace, "shared", 0)
	s.scale(set, 3)
	s.Consistently(func() int { return ours.proxy.Count(faultproxy.Writes) }, 5*time.Second).Should(BeZero())
	s.Expect(ours.proxy.Count(faultproxy.On("get", "leases"))).To(BeNumerically(">", 1), "it must keep contending")

	t.Log("Switch over: the stock pod is deleted, and its replacement finds the Lease taken.")
	_ = stock.Stop() // It exits with 1 even when asked to stop.
	s.Expect(stock.proxy.Requests(machineWrites)).To(HaveLen(3))
	s.shortenLease()
	s.Eventually(ours.Log).Should(ContainSubstring(sim.ServingLogLine))
	stock = s.startStock()
	s.Eventually(func() int { return stock.proxy.Count(faultproxy.On("get", "leases")) }).ShouldNot(BeZero())
	s.scale(set, 5)
	s.Expect(stock.proxy.Requests(faultproxy.Writes)).To(BeEmpty())

	t.Log("Switch back: ours lets go, and the waiting stock controller carries on.")
	s.Expect(ours.Stop()).To(Succeed())
	s.Expect(ours.proxy.Requests(machineWrites)).To(HaveExactElements(HaveField("Verb", "create"), HaveField("Verb", "create")))
	s.scale(set, 6)
	s.Expect(stock.proxy.Requests(machineWrites)).To(HaveExactElements(HaveField("Verb", "create")))
}

func TestItRunsWithTheArgumentsThatOpenShiftGivesStock(t *testing.T) {
	s := on(t, openShift)
	s.startOurs("--logtostderr=true", "--v=3", "--leader-elect=true", "--leader-elect-lease-duration=120s",
		"--namespace="+machineset.StockNamespace, "--feature-gates=MachineAPIMigration=false,NotOurs=true",
		"-webhook-enabled=false", "--webhook-port=8443", "--webhook-cert-dir=/etc/machine-api-operator/tls",
		"--tls-min-version=VersionTLS12", "--tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256")
	s.Eventually(s.replicasOf(s.addSet(machineset.StockNamespace, "arguments", 1))).Should(BeEquivalentTo(1))
	s.Expect(s.leaseIn(machineset.StockNamespace)()).To(heldByUsFor(120))
}
