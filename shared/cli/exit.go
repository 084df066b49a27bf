package cli

import "errors"

// Exit codes, besides 0 for success.
const (
	// ExitFailed means that the command could not do its job.
	ExitFailed = 1
	// ExitNo means that it ran and the answer is no: something is unhealthy, differs or does not fit, or the user declined.
	ExitNo = 2
	// ExitIncomplete means that it found nothing wrong, but could not read everything.
	ExitIncomplete = 3
)

// ExitError ends a command with a code other than ExitFailed.
type ExitError struct {
	Code    int
	Message string
}

func (e ExitError) Error() string { return e.Message }

func exitCode(err error) int {
	if exit, ok := errors.AsType[ExitError](err); ok {
		return exit.Code
	}
	return ExitFailed
}
