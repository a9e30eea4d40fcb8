// Package fault says who may read what of a failure.
//
// The person at this machine reads an error whole. A served agent has two other readers. Its caller must not learn a
// provider's words or an internal address, and its operator's log must not hold anything of a conversation. So the
// place that knows an error marks it, and Describe gives each reader their part.
package fault

import (
	"cmp"
	"context"
	"errors"
	"strings"
)

// Cause is the kind of a failure. Logs, metrics and audits hold these values.
type Cause string

// These are all the causes.
const (
	// Model means that the provider refused the request, failed, or was out of reach.
	Model Cause = "model"
	// TooLong means that the conversation does not fit the model.
	TooLong Cause = "too_long"
	// Connector means that an MCP server is down, or gave no answer.
	Connector Cause = "connector"
	Store     Cause = "store"
	Sandbox   Cause = "sandbox"
	// Program means that a program of the agent's folder could not be started.
	Program Cause = "program"
	// Middleware means that middleware has failed, and Refused that it, or a provider's filter, has said no.
	Middleware Cause = "middleware"
	Refused    Cause = "refused"
	// Tool means that a tool ran, and reported a failure of its own.
	Tool      Cause = "tool"
	Limit     Cause = "limit"
	Timeout   Cause = "timeout"
	Cancelled Cause = "cancelled"
	Stopping  Cause = "stopping"
	// Internal is the cause of any error that nobody has marked.
	Internal Cause = "internal"
)

// RunCauses lists the causes for which a whole run can fail.
func RunCauses() []Cause {
	return []Cause{Model, TooLong, Store, Middleware, Refused, Limit, Timeout, Stopping, Internal}
}

// Report is a failure as others may read it.
type Report struct {
	Cause Cause
	// Detail is for the operator. It may name addresses and files, and holds nothing of a conversation.
	Detail string
	// Message is for the caller. It is "" if they are to be told only the cause.
	Message string
}

// markedError reads and matches as the error that it wraps.
type markedError struct {
	error
	report Report
}

func (e *markedError) Unwrap() error { return e.error }

// Mark attaches a report to an error. It returns nil for nil.
func Mark(err error, report Report) error {
	if err == nil {
		return nil
	}
	return &markedError{error: err, report: report}
}

// Public marks an error whose text is meant for the caller. That text may quote them, so it is never logged.
func Public(cause Cause, err error) error {
	if err == nil {
		return nil
	}
	return Mark(err, Report{Cause: cause, Message: err.Error()})
}

// Private marks an error whose text is for the operator alone, and holds nothing of a conversation.
func Private(cause Cause, err error) error {
	if err == nil {
		return nil
	}
	return Mark(err, Report{Cause: cause, Detail: err.Error()})
}

// Describe reports on an error. Where several were joined, the first gives the cause, and each adds its detail.
func Describe(err error) Report {
	if err == nil {
		return Report{}
	}
	reports := reportsIn(err)
	if len(reports) == 0 {
		return describeUnmarked(err)
	}
	merged := Report{Cause: reports[0].Cause}
	var details []string
	for _, report := range reports {
		merged.Message = cmp.Or(merged.Message, report.Message)
		if report.Detail != "" {
			details = append(details, report.Detail)
		}
	}
	merged.Detail = strings.Join(details, "; ")
	return merged
}

func describeUnmarked(err error) Report {
	if errors.Is(err, context.Canceled) {
		return Report{Cause: Cancelled}
	}
	return Report{Cause: Internal, Detail: err.Error()}
}

// reportsIn returns the outermost report on each branch of an error.
func reportsIn(err error) []Report {
	switch wrapper := err.(type) { //nolint:errorlint // This function is the walk that errors.As would make.
	case *markedError:
		return []Report{wrapper.report}
	case interface{ Unwrap() error }:
		return reportsIn(wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		var reports []Report
		for _, branch := range wrapper.Unwrap() {
			reports = append(reports, reportsIn(branch)...)
		}
		return reports
	default:
		return nil
	}
}

// Summary says in a few words what went wrong, and names nothing.
func (c Cause) Summary() string {
	switch c {
	case Model:
		return "the model could not answer"
	case Connector:
		return "a service that the agent uses is not available"
	case Store:
		return "the thread store is not available"
	case Sandbox:
		return "the sandbox is not available"
	case Program:
		return "the tool could not be started"
	case Middleware:
		return "the agent's middleware failed"
	case Cancelled:
		return "the run was cancelled"
	default:
		return "something went wrong on the server"
	}
}
