package assembly

import (
	"context"

	"patchbay/mcp"
	"patchbay/mcp/activity"
	"patchbay/mcp/tool"
)

// namedHub has an agent's calls recorded under the name of the face that runs it.
type namedHub struct {
	*mcp.Hub
	client string
}

// Call implements tools.Hub.
func (h namedHub) Call(ctx context.Context, caller mcp.Caller, server, name, arguments string) (tool.Result, error) {
	return h.Hub.Call(activity.WithClient(ctx, h.client), caller, server, name, arguments)
}

// RecordUnsent implements tools.Hub.
func (h namedHub) RecordUnsent(ctx context.Context, caller mcp.Caller, server, name string) {
	h.Hub.RecordUnsent(activity.WithClient(ctx, h.client), caller, server, name)
}

// clientName is the agent's name in the record of calls.
func (o Options) clientName() string {
	switch {
	case o.Kind == Served:
		return "serve"
	case o.Headless:
		return "-n"
	default:
		return "chat"
	}
}
