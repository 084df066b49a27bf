package nodeclass

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/release"
	"github.com/nodeworks-operators/nodeworks/shared/brief"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

// The schema's limits.
const (
	maxItems   = 100
	maxMessage = 32768
)

// Status returns the class's status once the plan is carried out. stored is its EC2NodeClass then, or nil.
func (p *Plan) Status(stored *awsv1.EC2NodeClass) v1.OpenshiftEC2NodeClassStatus {
	report := reporter{OpenshiftEC2NodeClassStatus: p.Class.Status.DeepCopy(), generation: p.Class.Generation}
	report.ReleaseImage, report.Version = cmp.Or(p.Published.Release(), p.release), cmp.Or(p.Published.Version(), p.wanted.Version())
	if completed, _ := p.LastCompleted(); p.Class.Spec.Version == "" {
		if report.Version = cmp.Or(p.DesiredVersion(), report.Version); completed != nil {
			report.Version = completed.Version
		}
	}
	karpenterReady := report.copyFrom(stored)
	p.reportVersion(report)
	p.reportTags(report)
	p.reportConfig(report)
	p.reportHandBack(report)
	report.put(report.readiness(karpenterReady, stored != nil))
	return *report.OpenshiftEC2NodeClassStatus
}

type reporter struct {
	*v1.OpenshiftEC2NodeClassStatus
	generation int64
}

func (r reporter) put(c metav1.Condition) {
	c.ObservedGeneration = r.generation
	c.Message = brief.Text(c.Message, maxMessage)
	meta.SetStatusCondition(&r.Conditions, c)
}

func (r reporter) set(kind string, status metav1.ConditionStatus, reason, format string, args ...any) {
	r.put(metav1.Condition{Type: kind, Status: status, Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// copyFrom copies what Karpenter has found. It returns Karpenter's Ready, which is not yet the class's.
func (r reporter) copyFrom(stored *awsv1.EC2NodeClass) (ready metav1.Condition) {
	ready = metav1.Condition{Type: v1.ConditionReady, Status: metav1.ConditionUnknown, Reason: v1.ReasonWaitingForKarpenter, Message: "Karpenter has not reported on the EC2NodeClass"}
	r.Subnets, r.SecurityGroups, r.CapacityReservations = nil, nil, nil
	if stored == nil {
		return ready
	}
	for _, subnet := range atMost(stored.Status.Subnets) {
		r.Subnets = append(r.Subnets, v1.Subnet(subnet))
	}
	for _, group := range atMost(stored.Status.SecurityGroups) {
		r.SecurityGroups = append(r.SecurityGroups, v1.SecurityGroup(group))
	}
	for _, found := range atMost(stored.Status.CapacityReservations) {
		r.CapacityReservations = append(r.CapacityReservations, v1.CapacityReservation{
			AvailabilityZone: found.AvailabilityZone, ID: found.ID, InstanceType: found.InstanceType, OwnerID: found.OwnerID,
			EndTime:               ptr.Deref(found.EndTime, metav1.Time{}),
			InstanceMatchCriteria: v1.InstanceMatchCriteria(pascalCase(found.InstanceMatchCriteria)),
			ReservationType:       v1.CapacityReservationType(pascalCase(found.ReservationType)),
			State:                 v1.CapacityReservationState(pascalCase(found.State)),
		})
	}
	for _, reported := range stored.Status.Conditions {
		if reported.Type == v1.ConditionReady {
			ready = metav1.Condition(reported)
		} else {
			r.put(metav1.Condition(reported))
		}
	}
	return ready
}

func atMost[T any](items []T) []T { return items[:min(len(items), maxItems)] }

func pascalCase[Enum ~string](value Enum) string {
	var text strings.Builder
	for _, word := range strings.FieldsFunc(string(value), func(r rune) bool { return r == '-' }) {
		text.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return text.String()
}

// reportVersion and reportConfig say nothing while a lookup is under way, so that a restart writes no status.
func (p *Plan) reportVersion(r reporter) {
	version := p.Class.Spec.Version
	if version == "" {
		const message = "nodes follow the control plane's release"
		r.set(v1.ConditionVersionResolved, metav1.ConditionTrue, v1.ReasonVersionNotSpecified, message)
		r.set(v1.ConditionSupportedVersionSkew, metav1.ConditionTrue, v1.ReasonVersionNotSpecified, message)
		return
	}
	if p.versionErr == nil {
		r.set(v1.ConditionVersionResolved, metav1.ConditionTrue, v1.ReasonVersionResolved, "%s is %s", version, p.release)
	} else if !errors.Is(p.versionErr, release.ErrPending) {
		r.set(v1.ConditionVersionResolved, metav1.ConditionFalse, v1.ReasonResolutionFailed, "spec.version: %v", p.versionErr)
	}
	if wanted, controlPlane, err := p.versions(); err != nil {
		return
	} else if err := wanted.CheckSkew(controlPlane); err != nil {
		r.set(v1.ConditionSupportedVersionSkew, metav1.ConditionFalse, v1.ReasonUnsupportedSkew, "spec.version: %v", err)
		return
	}
	r.set(v1.ConditionSupportedVersionSkew, metav1.ConditionTrue, v1.ReasonAsExpected, "%s is supported beside the control plane", version)
}

func (p *Plan) reportConfig(r reporter) {
	if refusal := condition.RefusalIn(p.Obstacle); refusal != nil {
		r.set(v1.ConditionConfigPublished, metav1.ConditionFalse, refusal.Reason, "%s", refusal.Message)
	} else if p.Obstacle == nil {
		r.set(v1.ConditionConfigPublished, metav1.ConditionTrue, v1.ReasonAsExpected, "new nodes get config %s", p.Published.Hash)
	}
}

func (p *Plan) reportTags(r reporter) {
	if len(p.Class.Spec.Tags) == 0 || len(p.Tags) == 0 {
		meta.RemoveStatusCondition(&r.Conditions, v1.ConditionTagConflict)
	} else if _, lost := mergeTags(p.Class.Spec.Tags, p.Tags); len(lost) > 0 {
		r.set(v1.ConditionTagConflict, metav1.ConditionTrue, v1.ReasonTagConflictDetected,
			"the hosted cluster's values are used for %s; its overridePolicy Allow would let the class's win", strings.Join(lost, ", "))
	} else {
		r.set(v1.ConditionTagConflict, metav1.ConditionFalse, v1.ReasonNoTagConflict, "every tag of the class is used")
	}
}

func (p *Plan) reportHandBack(r reporter) {
	held := condition.RefusalIn(p.Obstacle)
	switch {
	case p.Published.Hash == "":
	case p.Published.HasOwnHash():
		r.set(v1.ConditionSafeToHandBack, metav1.ConditionFalse, v1.ReasonOwnHash,
			"HyperShift's operator would give config %s another hash, and Karpenter would then replace the nodes of this class", p.Published.Hash)
	case held != nil:
		r.set(v1.ConditionSafeToHandBack, metav1.ConditionFalse, held.Reason, "HyperShift's operator may not hold back what this one does: %s", held.Message)
	case errors.Is(p.Obstacle, release.ErrPending):
	default:
		r.set(v1.ConditionSafeToHandBack, metav1.ConditionTrue, v1.ReasonAsExpected, "config %s has the hash that HyperShift's operator gave it", p.Published.Hash)
	}
}

// readiness is Karpenter's, unless the operator knows of a fault, or has no EC2NodeClass to ask about.
func (r reporter) readiness(karpenterReady metav1.Condition, stored bool) metav1.Condition {
	cause := meta.FindStatusCondition(r.Conditions, v1.ConditionVersionResolved)
	if cause == nil {
		cause = &metav1.Condition{Reason: v1.ReasonWaitingForInput, Message: "waiting for the update service"}
	} else if cause.Status == metav1.ConditionTrue {
		cause = meta.FindStatusCondition(r.Conditions, v1.ConditionConfigPublished)
		if cause == nil || cause.Status == metav1.ConditionTrue || stored && cause.Reason != v1.ReasonInvalidInput && cause.Reason != v1.ReasonPayloadRejected {
			return karpenterReady
		}
	}
	return metav1.Condition{Type: v1.ConditionReady, Status: metav1.ConditionFalse, Reason: cause.Reason, Message: cause.Message}
}
