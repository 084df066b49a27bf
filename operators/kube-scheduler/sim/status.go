package sim

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/kube-scheduler/api/v1alpha1"
)

// HasReason reads a HostedScheduler again, and returns nil if its current spec is ready, or not ready, for this reason.
func HasReason(ctx context.Context, management client.Reader, object *v1alpha1.HostedScheduler, reason string) error {
	if err := management.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return err
	}
	ready := meta.FindStatusCondition(object.Status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || ready.ObservedGeneration != object.Generation {
		return fmt.Errorf("the operator has not seen generation %d", object.Generation)
	}
	if ready.Reason != reason {
		return fmt.Errorf("the reason is %s, not %s: %s", ready.Reason, reason, ready.Message)
	}
	return nil
}
