package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"patchbay/mcp/journal"
)

// Origin says who a request is for, in the traffic journal.
type Origin struct{ Caller, Tag string }

type originKey struct{}

// WithOrigin labels the requests made with ctx.
func WithOrigin(ctx context.Context, origin Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// wire is the transport that mcp-go's client sees. It journals each message, keeps the raw result, and hands on a
// stand-in that no odd tool or content type can fail to decode.
//
// It does not embed the real transport. That would expose RequiresLegacyProtocol, and mcp-go would never probe.
type wire struct{ link *Link }

func (w wire) Start(ctx context.Context) error {
	l := w.link
	if !l.usesSSE() {
		return l.transport.Start(ctx)
	}
	// Only the SSE transport makes an HTTP request when it starts.
	opening := &attempt{ctx: ctx}
	if err := l.transport.Start(withAttempt(ctx, opening)); err != nil {
		return l.handleFailure(opening, err)
	}
	return nil
}

func (w wire) Close() error { return w.link.transport.Close() }

//nolint:revive,staticcheck // The spelling is mcp-go's.
func (w wire) GetSessionId() string { return w.link.transport.GetSessionId() }

// SetProtocolVersion makes wire a transport.HTTPConnection, so mcp-go also leaves cancellation notices to us.
func (w wire) SetProtocolVersion(version string) {
	if connection, ok := w.link.transport.(transport.HTTPConnection); ok {
		connection.SetProtocolVersion(version)
	}
}

func (w wire) SetConnectionLostHandler(lost func(error)) {
	stream, ok := w.link.transport.(*transport.SSE)
	if !ok {
		return
	}
	stream.SetConnectionLostHandler(func(err error) {
		if classifyLibraryError(err) == faultNotMCP {
			lost(err)
			return
		}
		if errors.Is(err, io.EOF) {
			err = errors.New("the server closed it")
		}
		lost(fmt.Errorf("the event stream ended: %w", err))
	})
}

// SetNotificationHandler ignores the client's handler, since the link handles every notification itself.
func (w wire) SetNotificationHandler(func(mcpgo.JSONRPCNotification)) {
	w.link.transport.SetNotificationHandler(w.link.handleNotification)
}

func (w wire) SetRequestHandler(handler transport.RequestHandler) { w.link.serveRequests(handler) }

func (w wire) SendNotification(ctx context.Context, notification mcpgo.JSONRPCNotification) error {
	w.link.replies.noteNotice()
	err := w.link.sendNotification(ctx, notification)
	if notification.Method == string(mcpgo.MethodNotificationInitialized) && mayRefuseHandshake(err) {
		// Some servers and proxies fail on a message that needs no reply, and serve every request.
		w.link.opts.Journal.Print(journal.Patchbay, "going on, though "+notification.Method+" got "+err.Error())
		return nil
	}
	return err
}

func (w wire) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	l := w.link
	request = amended(ctx, request)
	origin, _ := ctx.Value(originKey{}).(Origin)
	message := journal.Message{ID: idText(request.ID), Method: request.Method, Caller: origin.Caller, Tag: origin.Tag}
	if request.Params != nil {
		params, err := json.Marshal(request.Params)
		if err != nil {
			return nil, err
		}
		request.Params = json.RawMessage(params)
		message.Params = string(params)
	}
	pending := l.opts.Journal.Record(message)

	method := mcpgo.MCPMethod(request.Method)
	if method == mcpgo.MethodInitialize {
		l.initializeSent.Store(true)
		stopWatching := l.watchForStall(ctx)
		defer stopWatching()
	}
	reply, outcome, err := l.exchange(withPending(ctx, pending), request)
	abandoned := err != nil && ctx.Err() != nil
	if method == mcpgo.MethodServerDiscover {
		l.probe.noteOutcome(outcome, err, abandoned)
	} else if abandoned && l.needsCancellation(method) {
		l.replies.noteNotice()
		l.sendCancellation(request.ID, context.Cause(ctx))
	}

	raw := capture{err: err}
	if err == nil {
		raw = readReply(method, reply)
	}
	// An older server may turn down the probe in any way, and an HTTP refusal need not be JSON-RPC.
	if err == nil && !l.isProbe(method) && !outcome.refused() {
		l.noteLapses(method, message.ID, reply)
	}
	pending.Finish(l.journalReply(method, raw, outcome.status))
	raw.err = l.checkSession(ctx, outcome, raw.err)
	raw.deliver(ctx)
	return responseFor(request, raw)
}

func (l *Link) journalReply(method mcpgo.MCPMethod, raw capture, httpStatus int) journal.Reply {
	reply := journal.Reply{Body: raw.result, HTTPStatus: httpStatus}
	if raw.err == nil {
		return reply
	}
	// Every server older than the probe turns it down, which is no failure.
	reply.Declined = l.isProbe(method) && !isAuthFailure(raw.err)
	if !reply.Declined {
		reply.Failure = raw.err.Error()
	}
	if refusal, ok := errors.AsType[*RPCError](raw.err); ok {
		reply.Body = refusal.Raw
	}
	return reply
}

// idText is an id as JSON, which is how frames and the journal hold it.
func idText(id mcpgo.RequestId) string {
	// It came from JSON or from a counter, so it always encodes.
	text, _ := id.MarshalJSON()
	return string(text)
}
