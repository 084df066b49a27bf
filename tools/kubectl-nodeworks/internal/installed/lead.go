package installed

import (
	"fmt"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/pkg/karpenter"
	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/pkg/scheduler"
	"github.com/nodeworks-operators/nodeworks/operators/machineset/pkg/machineset"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/presence"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
	"github.com/nodeworks-operators/nodeworks/shared/hcp"
	"github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/tools/kubectl-nodeworks/internal/gather"
)

// Leader is who does an operator's job.
type Leader string

// The leaders.
const (
	Ours   Leader = "ours"
	Stock  Leader = "stock"
	Nobody Leader = "nobody"
	// Either means that both schedulers of a hosted cluster run, and a Lease inside that cluster decides.
	Either Leader = "either"
	// Unknown means that what would tell could not be read.
	Unknown Leader = "unknown"
)

// Lead is who leads, and what shows it.
type Lead struct {
	Leader   Leader `json:"leader"`
	Evidence string `json:"evidence"`
}

// Lead says who leads in the whole cluster. For KubeScheduler and Karpenter that is only whether our operator is at work:
// SchedulerLead and KarpenterLead answer for each hosted cluster.
func (s *Snapshot) Lead(of Operator) Lead {
	own := s.leases[of].lead(s.now)
	if of != NUMAResources {
		return own
	}
	if unknown, failed := unread(s.stockNUMA.read, s.stockLeases.read); failed {
		return unknown
	}
	sign := s.StockNUMAOperator()
	if sign == nil {
		return own
	}
	if stock := s.stockLeases.lead(s.now); stock.Leader == Stock {
		return stock
	}
	if s.stockNUMA.in(sign.Namespace).Status.ReadyReplicas > 0 {
		return Lead{Stock, sign.Evidence + " has a ready pod"}
	}
	return Lead{Nobody, "stock's " + sign.Evidence + " has no ready pod, and ours stands by until it has no replicas"}
}

// StockNUMAOperator returns what makes our NUMA operator stand by, or nil.
func (s *Snapshot) StockNUMAOperator() *presence.Sign {
	return presence.OfStock(s.stockNUMA.Items, s.stockLeases.Items, s.now)
}

// SchedulerLead says who serves default-scheduler in a hosted cluster. Schedulers run whether or not our operator does.
func (s *Snapshot) SchedulerLead(plane *hyperv1.HostedControlPlane) Lead {
	if unknown, failed := unread(s.stockSchedulers.read, s.takeoverSchedulers.read); failed {
		return unknown
	}
	stock := s.stockSchedulers.in(plane.Namespace).Status.ReadyReplicas > 0
	ours := s.takeoverSchedulers.in(plane.Namespace).Status.ReadyReplicas > 0
	switch {
	case stock && ours:
		return Lead{Either, fmt.Sprintf("Deployments %s and %s both have ready pods, and share a Lease", scheduler.ComponentName, scheduler.TakeoverName)}
	case stock:
		return Lead{Stock, fmt.Sprintf("Deployment %s has a ready pod", scheduler.ComponentName)}
	case ours:
		return Lead{Ours, fmt.Sprintf("Deployment %s has a ready pod, and %s has none", scheduler.TakeoverName, scheduler.ComponentName)}
	}
	return Lead{Nobody, fmt.Sprintf("neither Deployment %s nor %s has a ready pod", scheduler.ComponentName, scheduler.TakeoverName)}
}

// KarpenterLead says whose operator serves a hosted cluster that has Karpenter enabled.
func (s *Snapshot) KarpenterLead(plane *hyperv1.HostedControlPlane) Lead {
	if unknown, failed := unread(s.stockKarpenter.read); failed {
		return unknown
	}
	const theirs = "HyperShift's Deployment " + karpenter.OperatorName
	deployment := s.stockKarpenter.in(plane.Namespace)
	switch {
	case deployment.Status.ReadyReplicas > 0 && karpenter.RunsOurImage(deployment):
		return Lead{Ours, theirs + " runs our image"}
	case deployment.Status.ReadyReplicas > 0:
		return Lead{Stock, theirs + " has a ready pod"}
	case !hcp.ScaledDown(plane, karpenter.OperatorName):
		return Lead{Nobody, theirs + " has no ready pod, and the cluster is not handed over"}
	}
	if unknown, failed := unread(s.podsRead); failed {
		return unknown
	}
	pods := 0
	for i := range s.stockKarpenterPods.Items {
		if s.stockKarpenterPods.Items[i].Namespace == plane.Namespace {
			pods++
		}
	}
	if karpenter.StockRuns(deployment, pods) {
		return Lead{Nobody, "the cluster is handed over, but " + theirs + " has yet to stop"}
	}
	own := s.Lead(Karpenter)
	return Lead{own.Leader, "the cluster is handed over, and " + own.Evidence}
}

// lead judges the Leases of one name. An operator that was moved leaves an old one behind, so a held one comes first.
func (l *leases) lead(now time.Time) Lead {
	if unknown, failed := unread(l.read); failed {
		return unknown
	}
	lead := Lead{Nobody, "no operator has taken a Lease"}
	for i := range l.Items {
		lease := &l.Items[i]
		if lease.Namespace == machineset.StockNamespace && lease.Name == machineset.LeaseName {
			// Where it exists, this is the one that both contend for.
			return holderOf(lease, now)
		}
		if lead.Leader == Nobody {
			lead = holderOf(lease, now)
		}
	}
	return lead
}

func holderOf(lease *coordinationv1.Lease, now time.Time) Lead {
	name := fmt.Sprintf("Lease %s/%s", lease.Namespace, lease.Name)
	holder, expiry := ptr.Deref(lease.Spec.HolderIdentity, ""), topology.LeaseExpiry(lease)
	switch {
	case holder == "" || expiry.IsZero():
		return Lead{Nobody, name + " has no holder"}
	case !now.Before(expiry):
		return Lead{Nobody, fmt.Sprintf("%s expired %s ago", name, duration.HumanDuration(now.Sub(expiry)))}
	case operator.IsOurHolder(holder):
		return Lead{Ours, name + " is held by " + holder}
	}
	return Lead{Stock, name + " is held by " + holder}
}

func unread(outcomes ...*gather.Outcome) (Lead, bool) {
	for _, outcome := range outcomes {
		if outcome.Failed() {
			return Lead{Unknown, "could not read " + outcome.What}, true
		}
	}
	return Lead{}, false
}
