package soak_test

import (
	"context"
	"errors"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/e2e/internal/site"
	sharedoperator "github.com/nodeworks-operators/nodeworks/shared/operator"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

// shortestStorm is shared out between a round's breakages.
const shortestStorm = 20 * time.Second

// breakage is a fault of a process or a whole cluster. A world has one at a time.
type breakage struct {
	name string
	do   func(context.Context) error
}

func (w *world) restartOf(name string, cluster *testenv.Cluster) breakage {
	return breakage{"restart the API server of " + name, func(ctx context.Context) error {
		w.served.Lock()
		defer w.served.Unlock()
		return cluster.RestartAPIServer(ctx)
	}}
}

// compact tries again if all watches were starting afresh after another fault, and had no version that could expire.
func (w *world) compact(ctx context.Context) error {
	return await(ctx, "a watch to expire", w.expireWatches)
}

// expireWatches keeps the operators from watching while edits go on, and has etcd forget what they missed.
func (w *world) expireWatches(ctx context.Context) error {
	fronts := slices.DeleteFunc(slices.Clone(w.fronts), func(f *front) bool { return f.hosted })
	expired := func() (count int64) {
		for _, front := range fronts {
			count += front.ExpiredWatches()
		}
		return count
	}
	before, compacted := expired(), make(chan struct{})
	for _, front := range fronts {
		defer front.Inject(isWatch, faultproxy.HoldUntil(compacted))()
		front.BreakWatches()
	}
	sleep(ctx, 2*time.Second)
	err := w.Compact(ctx)
	close(compacted)
	if sleep(ctx, time.Second); err == nil && expired() == before {
		return errors.New("none has")
	}
	return err
}

func isWatch(r faultproxy.Request) bool { return r.Verb == "watch" }

func (w *world) killLeader(ctx context.Context, operator *site.Operator) error {
	return await(ctx, "a leader", func(ctx context.Context) error {
		var leases coordinationv1.LeaseList
		if err := w.Client.List(ctx, &leases); err != nil {
			return err
		}
		for _, lease := range leases.Items {
			if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); sharedoperator.IsOurHolder(holder) {
				if pod, err := operator.Leader(ctx, holder); err == nil {
					return w.killHolder(ctx, pod, &lease)
				}
			}
		}
		return errors.New("no pod holds a Lease")
	})
}

// killHolder shortens the Lease only once its holder is dead. So the operators run with their real Lease,
// under which a leader lives through an outage, and yet no round waits two minutes.
func (w *world) killHolder(ctx context.Context, pod *corev1.Pod, lease *coordinationv1.Lease) error {
	if err := client.IgnoreNotFound(w.Kill(ctx, pod)); err != nil {
		return err
	}
	sleep(ctx, glance) // a renewal may still be on its way
	shorten := `[{"op":"test","path":"/spec/holderIdentity","value":"` + *lease.Spec.HolderIdentity + `"},
		{"op":"replace","path":"/spec/leaseDurationSeconds","value":1}]`
	return w.Client.Patch(ctx, lease, client.RawPatch(types.JSONPatchType, []byte(shorten)))
}
