package sim

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

// HasReason reads a HostedScheduler again, and returns nil if its current spec is ready, or not ready, for this reason.
func HasReason(ctx context.Context, management client.Reader, object *v1alpha1.HostedScheduler, reason string) error {
	if err := management.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return err
	}
	ready := condition.Current(object.Status.Conditions, v1alpha1.ConditionReady, object.Generation)
	if ready == nil {
		return fmt.Errorf("the operator has not seen generation %d", object.Generation)
	}
	if ready.Reason != reason {
		return fmt.Errorf("the reason is %s, not %s: %s", ready.Reason, reason, ready.Message)
	}
	return nil
}
