// Package node judges whether a Node is ready and available.
package node

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GetReadyCondition returns a pointer to the first Ready entry of status.Conditions,
// or nil if status is nil or has none.
func GetReadyCondition(status *corev1.NodeStatus) *corev1.NodeCondition {
	if status == nil {
		return nil
	}
	index := slices.IndexFunc(status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady
	})
	if index < 0 {
		return nil
	}
	return &status.Conditions[index]
}

// IsNodeReady reports whether the Node's Ready condition is True. A cordon does not count against it.
func IsNodeReady(node *corev1.Node) bool {
	return ReadinessOf(node).Ready
}

// IsNodeAvailable reports whether the Node has been ready for more than minReadySeconds at now.
func IsNodeAvailable(node *corev1.Node, minReadySeconds int32, now metav1.Time) bool {
	return ReadinessOf(node).Available(minReadySeconds, now.Time)
}

// Readiness is all that readiness and availability depend on, so a cache can keep it in place of the Node.
// The zero value is a Node that is missing or not ready.
type Readiness struct {
	Ready bool
	// Since is when the Node turned ready. It is zero if the Node is not ready or does not say.
	Since time.Time
}

// ReadinessOf reads the Node's Ready condition. A nil Node is not ready.
func ReadinessOf(node *corev1.Node) Readiness {
	if node == nil {
		return Readiness{}
	}
	condition := GetReadyCondition(&node.Status)
	if condition == nil || condition.Status != corev1.ConditionTrue {
		return Readiness{}
	}
	return Readiness{Ready: true, Since: condition.LastTransitionTime.Time}
}

// Equal reports whether both say the same.
func (r Readiness) Equal(other Readiness) bool {
	return r.Ready == other.Ready && r.Since.Equal(other.Since)
}

// Available reports whether the Node has been ready for more than minReadySeconds at now.
func (r Readiness) Available(minReadySeconds int32, now time.Time) bool {
	if minReadySeconds == 0 {
		return r.Ready
	}
	after, known := r.AvailableAfter(minReadySeconds)
	return known && after.Before(now)
}

// AvailableAfter returns the instant after which the Node is available if it stays ready.
// There is none for a Node that is not ready or does not say since when.
func (r Readiness) AvailableAfter(minReadySeconds int32) (after time.Time, known bool) {
	if !r.Ready || r.Since.IsZero() {
		return time.Time{}, false
	}
	return r.Since.Add(time.Duration(minReadySeconds) * time.Second), true
}
