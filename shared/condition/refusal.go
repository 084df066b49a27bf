package condition

import (
	"errors"
	"fmt"
	"slices"
)

// RefusalError is an obstacle that trying again will not remove: an input must come or change, which a watch will see.
type RefusalError struct {
	// Reason is that of the condition that reports it.
	Reason  string
	Message string
}

func (r *RefusalError) Error() string { return r.Message }

// Refuse returns a *RefusalError.
func Refuse(reason, format string, args ...any) error {
	return &RefusalError{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// RefusalIn returns the refusal that err is or wraps, or nil.
func RefusalIn(err error) *RefusalError {
	refusal, _ := errors.AsType[*RefusalError](err)
	return refusal
}

// ReasonFor returns the reason of a refusal, and otherwise for any other error.
func ReasonFor(err error, otherwise string) string {
	if refusal := RefusalIn(err); refusal != nil {
		return refusal.Reason
	}
	return otherwise
}

// Retryable joins the errors that another pass may not have, which leaves out refusals.
func Retryable(errs ...error) error {
	return errors.Join(slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return RefusalIn(err) != nil })...)
}
