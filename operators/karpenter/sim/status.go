package sim

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

// HasReason returns a class, and nil if a condition has this reason for its current spec.
func (g *Guest) HasReason(ctx context.Context, name, kind, reason string) (*v1.OpenshiftEC2NodeClass, error) {
	class := &v1.OpenshiftEC2NodeClass{}
	if err := g.Client.Get(ctx, client.ObjectKey{Name: name}, class); err != nil {
		return nil, err
	}
	reported := condition.Current(class.Status.Conditions, kind, class.Generation)
	if reported == nil {
		return class, fmt.Errorf("class %s has no %s for generation %d: %v", name, kind, class.Generation, class.Status.Conditions)
	}
	if reported.Reason != reason {
		return class, fmt.Errorf("the reason is %s, not %s: %s", reported.Reason, reason, reported.Message)
	}
	return class, nil
}

// TokenSecretName names the token Secret of the config that a class has published.
func TokenSecretName(class *v1.OpenshiftEC2NodeClass) string {
	return "token-" + class.Name + "-karpenter-" + class.Annotations[nodeclass.HashAnnotation]
}
