package operand

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	numav1 "github.com/nodeworks-operators/nodeworks/operators/numaresources/api/v1"
	"github.com/nodeworks-operators/nodeworks/shared/condition"
)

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
func (o *Outcome) Retryable() error { return condition.Retryable(o.Failures...) }

// summary returns the condition that the outcome makes true.
func (o *Outcome) summary() (kind, reason, message string) {
	var messages []string
	switch {
	case len(o.Failures) > 0:
		for _, err := range o.Failures {
			messages = append(messages, err.Error())
		}
		return numav1.ConditionDegraded, condition.ReasonFor(o.Failures[0], numav1.ReasonInternalError), strings.Join(messages, "; ")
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
			conditions = append(conditions, condition.New(kind, true, reason, message))
		} else {
			conditions = append(conditions, condition.New(kind, kind == numav1.ConditionUpgradeable && active == numav1.ConditionAvailable, "", ""))
		}
	}
	return conditions
}
