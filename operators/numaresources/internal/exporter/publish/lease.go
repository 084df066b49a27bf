package publish

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/internal/exporter/apiclient"
	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/topology"
)

// Lease shows that a node's topology is current.
type Lease struct {
	Client          *apiclient.Client
	Namespace, Node string
	// Holder names the exporter's pod, so that it never cuts short the Lease of its successor.
	Holder string

	// renewed is zero unless the Lease is believed to run its full length.
	renewed time.Time
	marks   Marks
	cut     bool
}

// Due returns when the next renewal is.
func (l *Lease) Due() time.Time { return l.renewed.Add(topology.LeaseRenewal) }

// Doubt makes the next Keep renew, for when the Lease may have been deleted.
func (l *Lease) Doubt() { l.renewed = time.Time{} }

// Keep renews the Lease if that is due.
func (l *Lease) Keep(ctx context.Context, now time.Time, marks Marks) error {
	if now.Before(l.Due()) && marks == l.marks {
		return nil
	}
	send := l.Client.Leases.Update
	lease, err := l.Client.Leases.Get(ctx, l.Namespace, l.Node)
	if apierrors.IsNotFound(err) {
		send, lease = l.Client.Leases.Create, &coordinationv1.Lease{Namespace: l.Namespace, Name: l.Node}
	} else if err != nil {
		return fmt.Errorf("reading Lease %s/%s: %w", l.Namespace, l.Node, err)
	}
	marks.apply(&lease.ObjectMeta)
	metav1.SetMetaDataLabel(&lease.ObjectMeta, topology.LeaseLabel, "true")
	lease.Spec = l.spec(now, topology.LeaseDuration)
	if _, err := send(ctx, lease); err != nil {
		return fmt.Errorf("renewing Lease %s/%s: %w", l.Namespace, l.Node, err)
	}
	l.renewed, l.marks, l.cut = now, marks, false
	return nil
}

// Cut leaves the Lease no more than topology.LeaseGrace to run. It writes at most once after each renewal.
func (l *Lease) Cut(ctx context.Context, now time.Time) error {
	if l.cut {
		return nil
	}
	l.Doubt()
	lease, err := l.Client.Leases.Get(ctx, l.Namespace, l.Node)
	if err == nil && ptr.Deref(lease.Spec.HolderIdentity, "") == l.Holder && topology.LeaseExpiry(lease).After(now.Add(topology.LeaseGrace)) {
		lease.Spec = l.spec(now, topology.LeaseGrace)
		_, err = l.Client.Leases.Update(ctx, lease)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("shortening Lease %s/%s: %w", l.Namespace, l.Node, err)
	}
	l.cut = true
	return nil
}

func (l *Lease) spec(now time.Time, duration time.Duration) coordinationv1.LeaseSpec {
	return coordinationv1.LeaseSpec{
		HolderIdentity:       &l.Holder,
		RenewTime:            new(metav1.NewMicroTime(now)),
		LeaseDurationSeconds: new(int32(duration.Seconds())),
	}
}
