// Package acceptance_test runs the operator's binary, and the real Karpenter, from their Deployments.
package acceptance_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/hypershift"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/podrunner"
)

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(testenv.Patience)
	SetDefaultEventuallyPollingInterval(testenv.PollInterval)
	m.Run()
}

// fixture is a management cluster with one hosted cluster.
type fixture struct {
	*WithT
	*sim.HostedCluster
	runner *podrunner.Runner
}

// setup takes the path of the HCP's CRD, or "" for the pinned module's.
func setup(t *testing.T, planeCRD string) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{WithT: NewWithT(t), HostedCluster: &sim.HostedCluster{}}
	var err error
	f.Management, err = testenv.Start(testenv.Options{AddToScheme: sim.Kinds})
	f.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { f.Expect(f.Management.Stop()).To(Succeed()) })
	f.Guest, err = sim.StartGuest(t.Context())
	f.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { f.Expect(f.Guest.Stop()).To(Succeed()) })
	f.Outside, err = sim.StartOutside()
	f.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(f.Close)

	f.Expect(hypershift.InstallWith(t.Context(), f.Management, planeCRD)).To(Succeed())
	f.Namespace = f.Management.NewNamespace(t)
	f.Expect(f.Create(t.Context())).To(Succeed())
	t.Cleanup(f.Ignition.Close)
	options, err := f.Pods()
	f.Expect(err).NotTo(HaveOccurred())
	f.runner = podrunner.New(f.Management, options)
	t.Cleanup(f.runner.Close)
	t.Cleanup(func() {
		for _, pod := range append(f.runner.Pods(f.Namespace, nil), f.runner.Pods(sim.OperatorNamespace, nil)...) {
			if process := pod.Process(pod.Object.Spec.Containers[0].Name); t.Failed() && process != nil {
				t.Logf("log of %s:\n%s", pod.Object.Name, process.Tail())
			}
		}
	})
	return f
}
