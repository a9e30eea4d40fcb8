package gateway

import (
	"context"
	"encoding/json"
	"sync/atomic"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// codeCancelled is the error code that the Language Server Protocol gives a cancelled request, since MCP has none.
// Only an HTTP client sees it, because an HTTP request must get some reply.
const codeCancelled = -32800

// exchange is one message from a client, on its way through mcp-go and back to the transport.
type exchange struct {
	// onAccepted is called as soon as a cancellation would find the request.
	onAccepted func()
	// notify sends a notification ahead of the reply. mcp-go dictates the type of its parameters.
	notify func(ctx context.Context, method string, params map[string]any)

	// id is the request's id, as JSON.
	id        string
	method    mcpgo.MCPMethod
	params    map[string]gjson.Result
	cancelled bool
	// previous, if not nil, is closed once the request that this one must follow has ended.
	previous <-chan struct{}
	// frame is the whole reply if the gateway made it, and nil if the reply is mcp-go's.
	frame atomic.Pointer[string]
}

type exchangeKey struct{}

// attach returns a context from which mcp-go's hooks can get the exchange.
func (ex *exchange) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, ex)
}

func exchangeOf(ctx context.Context) *exchange {
	return ctx.Value(exchangeKey{}).(*exchange)
}

// read takes in the request as the client sent it.
func (ex *exchange) read(message json.RawMessage) {
	fields := jsontext.Fields(gjson.ParseBytes(message))
	ex.id = fields["id"].Raw
	ex.method = mcpgo.MCPMethod(fields["method"].Str)
	ex.params = jsontext.Fields(fields["params"])
}

func (ex *exchange) awaitPrevious(ctx context.Context) error {
	if ex.previous == nil {
		return nil
	}
	select {
	case <-ex.previous:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// answer leaves a reply for the transport to send.
func (ex *exchange) answer(ctx context.Context, method mcpgo.MCPMethod, r reply) {
	ex.cancelled = ctx.Err() != nil
	if ex.cancelled {
		r = errorReply(codeCancelled, "the request was cancelled")
	}
	if !r.isError() && server.IsModernRequest(ctx) {
		r.result = modernize(method, r.result)
	}
	frame := r.frame(ex.id)
	ex.frame.Store(&frame)
}

// progressToken does not exist unless the client has asked for progress.
func (ex *exchange) progressToken() gjson.Result {
	return ex.params["_meta"].Get("progressToken")
}

// reportProgress passes on a server's progress, if the client has asked for it.
func (ex *exchange) reportProgress(ctx context.Context, progress tool.Progress) {
	token := ex.progressToken()
	if !token.Exists() {
		return
	}
	params := map[string]any{"progressToken": json.RawMessage(token.Raw), "progress": progress.Done}
	if progress.Total != 0 {
		params["total"] = progress.Total
	}
	if progress.Message != "" {
		params["message"] = progress.Message
	}
	ex.notify(ctx, "notifications/progress", params)
}
