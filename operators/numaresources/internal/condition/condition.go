// Package condition turns the outcome of a pass into the conditions that both resources share.
package condition

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
)

// maxMessage is well below the schema's limit, and more than anyone reads.
const maxMessage = 4096

// RefusalError is an error that only a change of input can end, so it is reported and not retried.
type RefusalError struct {
	// Reason is that of the Degraded condition.
	Reason string
	error
}

// Refuse returns a RefusalError.
func Refuse(reason, format string, args ...any) error {
	return RefusalError{Reason: reason, error: fmt.Errorf(format, args...)}
}

// Wait is something that the pass has started and that has not finished.
type Wait struct{ Reason, Message string }

// Outcome is how a pass ended. The zero value is success.
type Outcome struct {
	Failures []error
	Waits    []Wait
}

// Fail notes err, unless it is nil, and reports whether it did.
func (o *Outcome) Fail(err error) bool {
	if err != nil {
		o.Failures = append(o.Failures, err)
	}
	return err != nil
}

// Retryable returns the failures that another pass may not have.
func (o *Outcome) Retryable() error {
	return errors.Join(slices.DeleteFunc(slices.Clone(o.Failures), func(err error) bool {
		_, refused := errors.AsType[RefusalError](err)
		return refused
	})...)
}

// summary returns the condition that the outcome makes true.
func (o *Outcome) summary() (kind, reason, message string) {
	var messages []string
	switch {
	case len(o.Failures) > 0:
		for _, err := range o.Failures {
			messages = append(messages, err.Error())
		}
		refusal, _ := errors.AsType[RefusalError](o.Failures[0])
		return numav1.ConditionDegraded, cmp.Or(refusal.Reason, numav1.ReasonInternalError), strings.Join(messages, "; ")
	case len(o.Waits) > 0:
		for _, wait := range o.Waits {
			messages = append(messages, wait.Message)
		}
		return numav1.ConditionProgressing, o.Waits[0].Reason, strings.Join(messages, "; ")
	default:
		return numav1.ConditionAvailable, "", ""
	}
}

// Conditions returns Available, Upgradeable, Progressing and Degraded.
func (o *Outcome) Conditions() []metav1.Condition {
	active, reason, message := o.summary()
	var conditions []metav1.Condition
	for _, kind := range []string{numav1.ConditionAvailable, numav1.ConditionUpgradeable, numav1.ConditionProgressing, numav1.ConditionDegraded} {
		if kind == active {
			conditions = append(conditions, New(kind, true, reason, message))
		} else {
			conditions = append(conditions, New(kind, kind == numav1.ConditionUpgradeable && active == numav1.ConditionAvailable, "", ""))
		}
	}
	return conditions
}

// New returns a condition. Its reason defaults to its type.
func New(kind string, holds bool, reason, message string) metav1.Condition {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{Type: kind, Status: status, Reason: cmp.Or(reason, kind), Message: Cut(message, maxMessage)}
}

// Unknown returns a condition that a failed pass could not judge.
func Unknown(kind string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionUnknown, Reason: kind}
}

// Merge returns next, in its order, with the transition times of the conditions whose status has not changed.
func Merge(previous, next []metav1.Condition, generation int64) []metav1.Condition {
	var merged []metav1.Condition
	for _, condition := range next {
		condition.ObservedGeneration = generation
		if before := meta.FindStatusCondition(previous, condition.Type); before != nil && before.Status == condition.Status {
			condition.LastTransitionTime = before.LastTransitionTime
		}
		meta.SetStatusCondition(&merged, condition)
	}
	return merged
}

// Cut shortens text to at most limit bytes.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-3], "") + "..."
}

// Names lists the first few names in order, and counts the rest.
func Names(names []string) string {
	const shown = 5
	names = slices.Sorted(slices.Values(names))
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
