// Package presence tells whether OpenShift's NUMA Resources Operator ("stock") is there. Ours stands by while it is.
//
// The two cannot share a Lease: the stock operator keeps its own in whichever namespace it was
// installed to, and holds none while its pod restarts. So its Deployment counts as well.
package presence

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// The names of the two operators' own objects, in any namespace.
const (
	StockDeployment = "numaresources-controller-manager"
	StockLease      = "0e2a6bd3.openshift-kni.io"
	OwnLease        = "nodeworks-numaresources"
)

// Sign is a sign of the stock operator.
type Sign struct {
	Namespace string
	// Evidence names the object that shows it.
	Evidence string
	// Lapses is how soon the sign ends by itself. It is zero if that takes an event.
	Lapses time.Duration
}

// OfStock looks among the objects named StockDeployment and StockLease. It returns nil if our operator may act.
func OfStock(deployments []appsv1.Deployment, leases []coordinationv1.Lease, now time.Time) *Sign {
	for _, d := range deployments {
		if ptr.Deref(d.Spec.Replicas, 1) > 0 || d.Status.Replicas > 0 || ptr.Deref(d.Status.TerminatingReplicas, 0) > 0 {
			return &Sign{Namespace: d.Namespace, Evidence: fmt.Sprintf("Deployment %s/%s", d.Namespace, d.Name)}
		}
	}
	for _, l := range leases {
		if left := topology.LeaseExpiry(&l).Sub(now); left > 0 && ptr.Deref(l.Spec.HolderIdentity, "") != "" {
			return &Sign{Namespace: l.Namespace, Evidence: fmt.Sprintf("Lease %s/%s", l.Namespace, l.Name), Lapses: left}
		}
	}
	return nil
}
