package gateway

import (
	"context"
	"sync"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// httpFlushTimeout bounds how long a reply waits for notices over HTTP, where no stream may be open to take them.
const httpFlushTimeout = 100 * time.Millisecond

// sessionState is what a client before revision 2026-07-28 has asked to be told of. It all ends with the session.
type sessionState struct {
	ctx    context.Context
	end    context.CancelFunc
	outbox *outbox

	// subscribing guards subscriptions, and is held while a server is asked for one.
	subscribing sync.Mutex
	// subscriptions holds what ends each one, by the URI as the client spells it.
	subscriptions map[string]func()

	mu sync.Mutex
	// lastChange is closed when the client's latest request to subscribe or unsubscribe has ended.
	lastChange <-chan struct{}
	stopLogs   func()
}

// trackSessions keeps a sessionState for each of mcp-go's sessions.
func (g *Gateway) trackSessions(hooks *server.Hooks) {
	hooks.AddOnRegisterSession(func(_ context.Context, session server.ClientSession) {
		g.sessions.put(session.SessionID(), newSessionState(g.lifetime, session))
	})
	hooks.AddOnUnregisterSession(func(_ context.Context, session server.ClientSession) {
		if state, found := g.sessions.take(session.SessionID()); found {
			state.end()
		}
	})
}

func newSessionState(ctx context.Context, session server.ClientSession) *sessionState {
	ctx, end := context.WithCancel(ctx)
	send := func(message mcpgo.JSONRPCNotification) { sendInOrder(ctx, session, message) }
	return &sessionState{
		ctx:           ctx,
		end:           end,
		outbox:        newOutbox(send),
		subscriptions: map[string]func(){},
		stopLogs:      func() {},
	}
}

// sendInOrder returns once no later reply can overtake the message, which on stdio rules out the session's channel.
func sendInOrder(ctx context.Context, session server.ClientSession, message mcpgo.JSONRPCNotification) {
	if onStdio, ok := session.(stdioSession); ok {
		onStdio.out.send(message)
		return
	}
	sendToSession(ctx, session.NotificationChannel(), message)
}

// sessionOf returns the state of the session that a request belongs to, if there is one.
func (g *Gateway) sessionOf(ctx context.Context) (*sessionState, bool) {
	return g.sessions.get(server.ClientSessionFromContext(ctx).SessionID())
}

// inSession returns a handler for a method that needs a session.
func (g *Gateway) inSession(handle func(context.Context, *exchange, *sessionState) error) handler {
	return func(ctx context.Context, ex *exchange) reply {
		state, found := g.sessionOf(ctx)
		if !found {
			return errorReply(mcpgo.INVALID_REQUEST, "this request needs a session; start one with `initialize`")
		}
		if err := handle(ctx, ex, state); err != nil {
			return failureReply(err)
		}
		return reply{result: "{}"}
	}
}

// sessionHandlerFor returns the handlers that a Gateway and a Relay have in common, and nil for any other method.
func (g *Gateway) sessionHandlerFor(method mcpgo.MCPMethod) handler {
	switch method {
	case mcpgo.MethodResourcesSubscribe:
		return g.inSession(g.subscribe)
	case mcpgo.MethodResourcesUnsubscribe:
		return g.inSession(unsubscribe)
	case mcpgo.MethodSetLogLevel:
		return g.inSession(g.setLogLevel)
	default:
		return nil
	}
}

// flush lets the notices that came before a reply go first. On stdio, whatever holds them up would hold up the reply.
func (s *sessionState) flush(ctx context.Context) {
	if _, onStdio := server.ClientSessionFromContext(ctx).(stdioSession); !onStdio {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, httpFlushTimeout)
		defer cancel()
	}
	s.outbox.flush(ctx)
}

// untilEnd calls stop once, when the session ends or when the returned function is called.
func (s *sessionState) untilEnd(stop func()) func() {
	stopWatching := context.AfterFunc(s.ctx, stop)
	return func() {
		inTime := stopWatching()
		if inTime {
			stop()
		}
	}
}
