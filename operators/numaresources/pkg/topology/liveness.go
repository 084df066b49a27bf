package topology

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
)

// An idle exporter never writes its topology, so the topology's age says nothing. It renews
// a Lease instead, named as the node, in Node.LeaseNamespace, for as long as its scans succeed.
const (
	// LeaseLabel is "true" on every exporter's Lease, so that readers can watch those alone.
	LeaseLabel = "topology.nodeworks.io/exporter"
	// LeaseRenewal is the time between renewals: 288 writes a day.
	LeaseRenewal = 5 * time.Minute
	// LeaseDuration outlasts one missed renewal, or that much skew between clocks.
	LeaseDuration = 11 * time.Minute
	// LeaseGrace replaces LeaseDuration when the exporter stops or its scans fail.
	// It is long enough for a restart of the exporter or the kubelet to go unnoticed.
	LeaseGrace = time.Minute
)

// PoolLabel names, on a topology and its Lease, the pool whose exporter wrote them.
const PoolLabel = "nodegroup.nodetopology.openshift.io/machineconfigpool"

// Liveness says whether a topology can be trusted to be current.
type Liveness string

const (
	// Live means that the exporter is running and its scans succeed.
	Live Liveness = "Live"
	// Stale means that the exporter's Lease has run out or is missing.
	Stale Liveness = "Stale"
	// Unmonitored means that the exporter keeps no Lease, as the stock one does not.
	Unmonitored Liveness = "Unmonitored"
)

// Liveness judges the node by the Lease of its name in its LeaseNamespace; lease is nil if there is none.
func (n *Node) Liveness(lease *coordinationv1.Lease, now time.Time) Liveness {
	switch {
	case n.LeaseNamespace == "":
		return Unmonitored
	case now.Before(LeaseExpiry(lease)):
		return Live
	default:
		return Stale
	}
}

// LeaseExpiry returns when a node turns stale unless its Lease is renewed. No event marks that
// moment, so readers set a timer. It is the zero time for a Lease that is nil or was never renewed.
func LeaseExpiry(lease *coordinationv1.Lease) time.Time {
	if lease == nil || lease.Spec.RenewTime == nil || lease.Spec.LeaseDurationSeconds == nil {
		return time.Time{}
	}
	return lease.Spec.RenewTime.Add(time.Duration(*lease.Spec.LeaseDurationSeconds) * time.Second)
}
