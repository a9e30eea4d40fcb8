package serve

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"patchbay/internal/agent"
	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/threads"
)

var errStopping = errors.New("the server is stopping")

// refusalInDrain is the error for a run that has not begun when the server starts to stop.
func refusalInDrain() error { return fmt.Errorf("%w: %w", agent.ErrNotReady, errStopping) }

// reportOf describes an error, and knows those of the store and the agent that carry no mark.
func reportOf(err error) fault.Report {
	report := fault.Describe(err)
	if report.Cause != fault.Internal {
		return report
	}
	switch {
	case errors.Is(err, threads.ErrCancelled):
		return fault.Report{Cause: fault.Cancelled}
	case errors.Is(err, errStopping), errors.Is(err, agent.ErrNotReady):
		return fault.Report{Cause: fault.Stopping, Message: errStopping.Error()}
	default:
		return report
	}
}

// messageFor returns what a caller is told of a failure. The subject, "run" or "request", and its id lead the operator
// to the rest.
func messageFor(report fault.Report, subject, id string) string {
	message := cmp.Or(report.Message, report.Cause.Summary())
	if strings.Contains(message, id) {
		// The failure was concealed earlier in the run, and has ended it since.
		return message
	}
	return fmt.Sprintf("%s (%s %s)", message, subject, id)
}
