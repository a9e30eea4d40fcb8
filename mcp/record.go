package mcp

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"patchbay/mcp/activity"
	"patchbay/mcp/tool"
)

// Call runs a tool, and records that it did. A tool's own failure is a Result with IsError, not an error.
// A call that may have reached the server is never sent again.
func (h *Hub) Call(ctx context.Context, caller Caller, server, name, arguments string) (tool.Result, error) {
	endRecord := h.beginRecord(ctx, caller, server, name)
	result, wasSent, err := h.call(ctx, caller, server, name, arguments)
	if wasSent {
		endRecord(outcomeOf(ctx, result, err), len(result.Raw))
	} else {
		endRecord(unlessGivenUp(ctx, activity.Unsent), 0)
	}
	return result, err
}

// RecordUnsent records a call that was turned down before it came to Call. Neither of its names need exist.
func (h *Hub) RecordUnsent(ctx context.Context, caller Caller, server, name string) {
	if strings.ContainsAny(name, "={ ") {
		// An argument has slipped into the place of the name, and no argument may be recorded.
		name = ""
	}
	endRecord := h.beginRecord(ctx, caller, server, name)
	endRecord(unlessGivenUp(ctx, activity.Unsent), 0)
}

// beginRecord returns the function that ends the record, with the size of the result.
func (h *Hub) beginRecord(ctx context.Context, caller Caller, server, name string) func(activity.Outcome, int) {
	if h.opts.Activity == nil {
		return func(activity.Outcome, int) {}
	}
	call := activity.Call{Client: cmp.Or(activity.ClientOf(ctx), caller.Label), Server: server, Tool: name}
	if s, err := h.find(server); err == nil {
		call.Origin = s.grant.Origin()
	}
	return h.opts.Activity.BeginAt(call, cmp.Or(caller.Began, time.Now())).End
}

// outcomeOf says how a call that was sent has ended.
func outcomeOf(ctx context.Context, result tool.Result, err error) activity.Outcome {
	switch {
	case err == nil && result.IsError:
		return activity.ToolError
	case err == nil:
		return activity.OK
	case errors.Is(err, ErrTimeout):
		return activity.TimedOut
	case errors.Is(err, ErrOutcomeUnknown):
		return unlessGivenUp(ctx, activity.Unknown)
	default:
		return unlessGivenUp(ctx, activity.Failed)
	}
}

// unlessGivenUp puts a failure down to the caller, if that has stopped waiting.
func unlessGivenUp(ctx context.Context, failure activity.Outcome) activity.Outcome {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return activity.TimedOut
	case ctx.Err() != nil:
		return activity.Cancelled
	default:
		return failure
	}
}
