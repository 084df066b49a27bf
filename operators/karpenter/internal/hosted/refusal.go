package hosted

import "fmt"

// Refusal is an obstacle that trying again will not remove: an input must come or change, which a watch will see.
type Refusal struct {
	// Reason is that of the condition that reports it.
	Reason  string
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a *Refusal.
func Refuse(reason, format string, args ...any) error {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}
