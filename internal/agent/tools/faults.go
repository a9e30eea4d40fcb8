package tools

import (
	"context"
	"errors"

	"patchbay/internal/agent/fault"
	"patchbay/mcp"
	"patchbay/mcp/link"
)

// Fault returns the result of a call that has failed through no fault of its tool or its arguments.
func Fault(ctx context.Context, err error) Result {
	return Result{Text: fault.Conceal(ctx, err).Error(), Failed: true, Cause: fault.Describe(err).Cause}
}

// FailureCause returns why a call has failed, or "" if it has not.
func (r Result) FailureCause() fault.Cause {
	if r.Failed && r.Cause == "" {
		return fault.Tool
	}
	return r.Cause
}

// serverFailure returns the result of a call to which a server gave none.
func serverFailure(ctx context.Context, server string, err error) Result {
	_, isAnswer := errors.AsType[*link.RPCError](err)
	_, isBreak := errors.AsType[*link.BrokenError](err)
	_, isHTTP := errors.AsType[*link.HTTPError](err)
	if isAnswer && !isBreak && !isHTTP {
		// The server's own error says what is wrong with the call, which the model needs to know.
		return Failure("%v", err)
	}
	report := fault.Report{Cause: fault.Connector, Detail: server + ": " + mcp.Summary(err)}
	switch {
	case ctx.Err() != nil:
		report = fault.Report{Cause: fault.Cancelled}
	case errors.Is(err, mcp.ErrOutcomeUnknown), errors.Is(err, mcp.ErrTimeout):
		report.Message = "outcome unknown: the call was sent and no answer came, so it was not repeated. " +
			"Check before you try again"
	}
	return Fault(ctx, fault.Mark(err, report))
}
