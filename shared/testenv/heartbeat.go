package testenv

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationapply "k8s.io/client-go/applyconfigurations/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Heartbeat renews a Node's Lease as its kubelet would, until ctx ends. Without that,
// kube-controller-manager takes the Node for dead after 50 s.
func Heartbeat(ctx context.Context, c client.Client, node string) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		lease := coordinationapply.Lease(node, "kube-node-lease").
			WithSpec(coordinationapply.LeaseSpec().WithHolderIdentity(node).WithRenewTime(metav1.NowMicro()))
		_ = c.Apply(ctx, lease, client.FieldOwner("kubelet"), client.ForceOwnership) // the next beat makes up for a lost one
	}, 10*time.Second)
}
