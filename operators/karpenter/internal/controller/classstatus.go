package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/nodeclass"
)

// maxEventNote is the API's limit.
const maxEventNote = 1024

// unremarkable are the reasons that need nothing from a user.
var unremarkable = []string{v1.ReasonAsExpected, v1.ReasonPayloadPending, v1.ReasonUpgradeInProgress, v1.ReasonPaused}

// report writes a class's status, once, with an event for a new reason, and its metrics.
func (k *classKeeper) report(ctx context.Context, plan *nodeclass.Plan, stored *awsv1.EC2NodeClass) error {
	before, class := plan.Class, plan.Class.DeepCopy()
	class.Status = plan.Status(stored)
	publishClassMetrics(k.namespace, class)
	if equality.Semantic.DeepEqual(before.Status, class.Status) {
		return nil
	}
	if err := k.guest.GetClient().Status().Patch(ctx, class, lockedPatch(before)); err != nil {
		return fmt.Errorf("writing the status of the class: %w", err)
	}
	now, was := meta.FindStatusCondition(class.Status.Conditions, v1.ConditionConfigPublished), meta.FindStatusCondition(before.Status.Conditions, v1.ConditionConfigPublished)
	if now == nil || was != nil && was.Reason == now.Reason {
		return nil
	}
	kind := corev1.EventTypeWarning
	if slices.Contains(unremarkable, now.Reason) {
		kind = corev1.EventTypeNormal
	}
	k.events.Eventf(class, nil, kind, now.Reason, "Report", "%s", eventNote(now.Message))
	return nil
}

func eventNote(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxEventNote)], "")
}
