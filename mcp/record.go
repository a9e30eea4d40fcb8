package mcp

import (
	"cmp"
	"context"
	"errors"

	"patchbay/mcp/activity"
	"patchbay/mcp/tool"
)

// Call runs a tool, and records that it did. A tool's own failure is a Result with IsError, not an error.
// A call that may have reached the server is never sent again.
func (h *Hub) Call(ctx context.Context, caller Caller, server, name, arguments string) (tool.Result, error) {
	if h.opts.Activity == nil {
		return h.call(ctx, caller, server, name, arguments)
	}
	call := activity.Call{Client: cmp.Or(activity.ClientOf(ctx), caller.Label), Server: server, Tool: name}
	if s, err := h.find(server); err == nil {
		call.Origin = s.grant.Origin()
	}
	pending := h.opts.Activity.Begin(call)
	result, err := h.call(ctx, caller, server, name, arguments)
	pending.End(outcomeOf(ctx, result, err), len(result.Raw))
	return result, err
}

func outcomeOf(ctx context.Context, result tool.Result, err error) activity.Outcome {
	switch {
	case err == nil && result.IsError:
		return activity.ToolError
	case err == nil:
		return activity.OK
	case errors.Is(err, ErrTimeout), errors.Is(ctx.Err(), context.DeadlineExceeded):
		return activity.TimedOut
	case ctx.Err() != nil:
		return activity.Cancelled
	case errors.Is(err, ErrOutcomeUnknown):
		return activity.Unknown
	default:
		return activity.Failed
	}
}
