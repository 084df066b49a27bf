package controller

import (
	"context"
	"fmt"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
	"github.com/nodeworks-operators/nodeworks/shared/objectstate"
)

var classHeadline = condition.Headline{
	Type: v1.ConditionConfigPublished, Unremarkable: []string{v1.ReasonAsExpected, v1.ReasonPayloadPending, v1.ReasonUpgradeInProgress, v1.ReasonPaused},
}

// report writes a class's status, once, with an event for a new reason, and its metrics.
func (k *classKeeper) report(ctx context.Context, plan *nodeclass.Plan, stored *awsv1.EC2NodeClass) error {
	before, class := plan.Class, plan.Class.DeepCopy()
	class.Status = plan.Status(stored)
	publishClassMetrics(k.namespace, class)
	if equality.Semantic.DeepEqual(before.Status, class.Status) {
		return nil
	}
	if err := k.guest.GetClient().Status().Patch(ctx, class, objectstate.LockedPatch(before)); err != nil {
		return fmt.Errorf("writing the status of the class: %w", err)
	}
	classHeadline.Announce(k.events, class, before.Status.Conditions, class.Status.Conditions)
	return nil
}
