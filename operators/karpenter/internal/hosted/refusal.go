package hosted

import "fmt"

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
