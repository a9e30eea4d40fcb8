package link

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"patchbay/mcp/journal"
)

const (
	cancellationTimeout = time.Second
	// lastReplyGrace lets a reply count that came just before the link was aborted.
	lastReplyGrace = 10 * time.Millisecond
)

// operation sends one message through the transport. A notification has no response.
type operation func(context.Context) (*transport.JSONRPCResponse, error)

type operationResult struct {
	response *transport.JSONRPCResponse
	err      error
}

// send runs an operation, and also says how far its message got. It returns as soon as ctx ends or the link is
// aborted, since a write to a server that has stopped reading would block for ever.
func (l *Link) send(ctx context.Context, run operation) (*transport.JSONRPCResponse, delivery, error) {
	if err := l.life.beginRequest(); err != nil {
		return nil, delivery{}, &BrokenError{Cause: err}
	}
	defer l.life.finishRequest()

	current := newAttempt(ctx)
	// A pipe does not tell how much of a message the server has read.
	current.delivery.sent = !l.isRemote()
	finished := make(chan operationResult, 1)
	go func() {
		response, err := run(withAttempt(current.ctx, current))
		finished <- operationResult{response: response, err: err}
	}()

	var result operationResult
	select {
	case result = <-finished:
	case <-l.life.ctx.Done():
		result = lastResult(finished)
	case <-ctx.Done():
		current.cancel()
		return nil, current.outcome(), context.Cause(ctx)
	}
	if result.err != nil || current.outcome().sessionLost {
		current.cancel()
		err := l.handleFailure(current, result.err)
		return nil, current.outcome(), err
	}
	current.finish()
	return result.response, current.outcome(), nil
}

func lastResult(finished <-chan operationResult) operationResult {
	select {
	case result := <-finished:
		return result
	case <-time.After(lastReplyGrace):
		return operationResult{err: errClosed}
	}
}

func (l *Link) sendNotification(ctx context.Context, notification mcpgo.JSONRPCNotification) error {
	// mcp-go or this package built the params, so they always encode.
	params, _ := json.Marshal(notification.Params)
	pending := l.opts.Journal.Record(journal.Message{Method: notification.Method, Params: string(params)})
	_, _, err := l.send(withPending(ctx, pending), func(ctx context.Context) (*transport.JSONRPCResponse, error) {
		return nil, l.transport.SendNotification(ctx, notification)
	})
	return err
}

// needsCancellation reports whether the server must be told when a caller gives up on a request.
func (l *Link) needsCancellation(method mcpgo.MCPMethod) bool {
	if method == mcpgo.MethodInitialize {
		return false
	}
	// Over HTTP on the modern protocol, closing the request's stream has told it already.
	return !l.isRemote() || !l.isModern()
}

func (l *Link) sendCancellation(id mcpgo.RequestId, reason error) {
	notice := mcpgo.JSONRPCNotification{JSONRPC: mcpgo.JSONRPC_VERSION}
	notice.Method = string(mcpgo.MethodNotificationCancelled)
	notice.Params.AdditionalFields = map[string]any{"requestId": id, "reason": reason.Error()}
	ctx, cancel := context.WithTimeout(l.life.ctx, cancellationTimeout)
	defer cancel()
	// A failure changes nothing, since the caller is told anyway that the work may go on.
	_ = l.sendNotification(ctx, notice)
}
