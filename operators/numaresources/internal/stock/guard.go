// Package stock keeps this operator from acting while OpenShift's NUMA Resources Operator is installed.
package stock

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/operand"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

var standingBy = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
	Name: "nodeworks_numa_standing_by",
	Help: "1 while the stock NUMA Resources Operator is installed, so that this operator writes nothing.",
})

// Guard looks for the stock operator. It is safe for concurrent use.
type Guard struct {
	// Deployments and Leases list only the objects named presence.StockDeployment and presence.StockLease.
	Deployments, Leases client.Reader
	Cluster             client.Reader
	Writer              operand.Writer
	Now                 func() time.Time

	mutex sync.Mutex
	// told holds, for each resource, the evidence last announced on it.
	told map[types.UID]string
}

// Check returns nil if this operator may act.
func (g *Guard) Check(ctx context.Context) (*presence.Sign, error) {
	sign, err := g.find(ctx)
	if err != nil {
		return nil, fmt.Errorf("looking for the stock operator: %w", err)
	}
	if sign != nil {
		standingBy.Set(1)
		return sign, nil
	}
	standingBy.Set(0)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.told != nil {
		log.FromContext(ctx).Info("The stock operator is gone; taking over")
		g.told = nil
	}
	return nil, nil
}

func (g *Guard) find(ctx context.Context) (*presence.Sign, error) {
	var deployments appsv1.DeploymentList
	if err := g.Deployments.List(ctx, &deployments); err != nil {
		return nil, err
	}
	var leases coordinationv1.LeaseList
	if err := g.Leases.List(ctx, &leases); err != nil {
		return nil, err
	}
	return presence.OfStock(deployments.Items, leases.Items, g.Now()), nil
}

// StandBy says, once, why nothing is done for the resource of that name; owner is an empty one of its kind.
// It uses an event, because the status is the stock operator's to write.
//
// It makes one kind of change. If the stock operator has started a workload in its own namespace
// while ours of that name runs in another, ours is withdrawn, since the stock operator never would.
func (g *Guard) StandBy(ctx context.Context, stock *presence.Sign, name string, owner client.Object, workloads client.ObjectList) error {
	found, err := operand.Find(ctx, g.Cluster, name, owner)
	if !found {
		return err
	}
	g.announce(ctx, stock, owner)
	if numav1.PauseReconciliation.In(owner.GetAnnotations()) {
		return nil
	}
	controlled, err := presence.Controlled(ctx, g.Cluster, owner, workloads)
	if err != nil {
		return err
	}
	for _, workload := range presence.Superseded(controlled, stock.Namespace) {
		if _, err := g.Writer.Objects.Delete(ctx, workload, objectstate.EventsOn(owner)); err != nil {
			return err
		}
	}
	return nil
}

func (g *Guard) announce(ctx context.Context, stock *presence.Sign, owner client.Object) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.told[owner.GetUID()] == stock.Evidence {
		return
	}
	if g.told == nil {
		g.told = map[types.UID]string{}
	}
	g.told[owner.GetUID()] = stock.Evidence
	log.FromContext(ctx).Info("Standing by while the stock operator is installed", "evidence", stock.Evidence)
	g.Writer.Events.Eventf(owner, nil, corev1.EventTypeNormal, "StandingBy", "Reconcile",
		"Nodeworks writes nothing while the stock operator is installed (%s). To hand over, remove that operator, but not its CRDs or this object.", stock.Evidence)
}
