package operator_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

func TestAReplicaThatWinsTheLeaseAsItStopsReleasesIt(t *testing.T) {
	g := NewWithT(t)
	cluster, err := testenv.Start(testenv.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(cluster.Stop()).To(Succeed()) }()
	proxy, err := faultproxy.Start(cluster.Config)
	g.Expect(err).NotTo(HaveOccurred())
	defer proxy.Close()
	lease := &coordinationv1.Lease{Namespace: "default", Name: "test"}
	g.Expect(cluster.Client.Create(t.Context(), lease)).To(Succeed())

	running, stop := context.WithCancel(t.Context())
	proxy.Inject(faultproxy.On("update", "leases").Nth(1), faultproxy.After(func(context.Context) {
		stop()
		time.Sleep(time.Second) // the answer is still on its way
	}))
	mgr, err := operator.NewManager(operator.Connection{Config: proxy.Config(), Namespace: lease.Namespace},
		&operator.Flags{MetricsAddress: "0", HealthAddress: "0", LeaderElect: true}, operator.Options{LeaseName: lease.Name})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(mgr.Start(running)).To(Succeed())

	g.Expect(cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(lease), lease)).To(Succeed())
	g.Expect(lease.Spec.HolderIdentity).To(HaveValue(BeEmpty()))
}
