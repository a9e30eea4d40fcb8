package gateway

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"patchbay/mcp/link"
)

const byteOrderMark = "\ufeff"

// stdioConn is the connection to one client on stdio. mcp-go has a stdio server too, but that has no place at which a
// reply could be replaced.
type stdioConn struct {
	server *server.MCPServer
	out    *frameWriter
	// inputClosed is closed when nothing more will come from the client.
	inputClosed chan struct{}
	// initialized is true if the client began with initialize, as those before revision 2026-07-28 do.
	initialized atomic.Bool

	requests sync.WaitGroup
	// unanswered counts the requests that have no reply yet.
	unanswered atomic.Int64
	// subscriptions holds what ends each subscription, by the id of its request.
	subscriptions syncMap[string, context.CancelFunc]

	lastQuestionID atomic.Int64
	// answers holds the channel that waits for the answer to each open question, by the question's id.
	answers syncMap[string, chan gjson.Result]
}

// stdioSession is a session of mcp-go's, with the way to its client.
type stdioSession struct {
	*server.InProcessSession
	out *frameWriter
}

func newStdioConn(mcpServer *server.MCPServer, out io.Writer) *stdioConn {
	return &stdioConn{server: mcpServer, out: newFrameWriter(out), inputClosed: make(chan struct{})}
}

// ServeStdio serves one client until it has closed in and has all its replies, as a script that pipes requests in
// expects. Each request has a timeout of its own. ServeStdio returns at once if nothing reads out any more, or if the
// Gateway ends.
func (g *Gateway) ServeStdio(in io.Reader, out *os.File) error {
	conn := newStdioConn(g.server, out)
	ctx, closeSession := conn.openSession(g.lifetime)
	defer closeSession()

	finished := make(chan error, 1)
	go func() {
		err := conn.readMessages(ctx, in)
		close(conn.inputClosed)
		conn.requests.Wait()
		finished <- err
	}()

	select {
	case err := <-finished:
		if err != nil {
			return err
		}
	case <-conn.out.failed:
	case <-watchForHangUp(out):
		if conn.unanswered.Load() > 0 {
			return errors.New("the client closed the gateway's stdout before it had all its replies")
		}
	case <-ctx.Done():
	}
	return conn.out.failure()
}

// openSession returns a context for the requests of a new session, and a function that ends the session.
func (c *stdioConn) openSession(ctx context.Context) (context.Context, context.CancelFunc) {
	inProcess := server.NewInProcessSessionWithHandlers(rand.Text(), nil, c, nil)
	session := stdioSession{InProcessSession: inProcess, out: c.out}
	ctx, cancel := context.WithCancel(c.server.WithContext(ctx, session))
	// Registering fails only for an id that is in use, and this one is new.
	_ = c.server.RegisterSession(ctx, session)
	go func() {
		defer c.server.UnregisterSession(ctx, session.SessionID())
		c.forwardNotifications(ctx, session.ClientNotifications())
	}()
	return ctx, cancel
}

// forwardNotifications sends a session's notifications to the client, until ctx has ended and none is left.
func (c *stdioConn) forwardNotifications(ctx context.Context, queue <-chan mcpgo.JSONRPCNotification) {
	for ctx.Err() == nil || len(queue) > 0 {
		select {
		case notification := <-queue:
			// From revision 2026-07-28 a client gets only what it has subscribed to, which mcp-go marks in _meta.
			if c.initialized.Load() || notification.Params.Meta != nil {
				c.out.send(notification)
			}
		case <-ctx.Done():
		}
	}
}

// readMessages handles one message from each line, until the input ends.
func (c *stdioConn) readMessages(ctx context.Context, in io.Reader) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, link.MaxMessageBytes)
	for lines.Scan() {
		line := bytes.TrimPrefix(lines.Bytes(), []byte(byteOrderMark))
		line = bytes.TrimSpace(line)
		if len(line) > 0 {
			// The scanner reuses its buffer, and a request outlives this turn of the loop.
			c.dispatch(ctx, bytes.Clone(line))
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("the client sent a message larger than the limit of %d MiB", link.MaxMessageBytes>>20)
	}
	return lines.Err()
}

// dispatch handles a message, or starts to. It returns as soon as the next message may be handled.
func (c *stdioConn) dispatch(ctx context.Context, message []byte) {
	method := mcpgo.MCPMethod(gjson.GetBytes(message, "method").Str)
	switch {
	case method == "" && isResponse(message):
		c.deliverAnswer(message)
	case method == mcpgo.MethodInitialize:
		c.initialized.Store(true)
		c.handleNow(ctx, message)
	case method == mcpgo.MethodSetLogLevel:
		// The level must hold for the request on the next line.
		c.handleNow(ctx, message)
	case method == mcpgo.MethodNotificationCancelled:
		c.endSubscription(gjson.GetBytes(message, "params.requestId").Raw)
		c.handleNow(ctx, message)
	default:
		c.handleInBackground(ctx, method, message)
	}
}

// isResponse reports whether a message that has no method answers a request of the gateway's.
func isResponse(message []byte) bool {
	return json.Valid(message) && gjson.GetBytes(message, "id").Exists()
}

func (c *stdioConn) handleNow(ctx context.Context, message []byte) {
	c.out.write(c.replyTo(ctx, message, func() {}))
}

// handleInBackground returns once a cancellation would find the request, because the next message may be one.
func (c *stdioConn) handleInBackground(ctx context.Context, method mcpgo.MCPMethod, message []byte) {
	accepted := make(chan struct{})
	onAccepted := sync.OnceFunc(func() { close(accepted) })
	if method == mcpgo.MethodSubscriptionsListen {
		// A subscription does not end by itself, so it is not among the requests that ServeStdio waits for.
		go c.subscribe(ctx, message, onAccepted)
	} else {
		c.unanswered.Add(1)
		c.requests.Go(func() {
			frame := c.replyTo(ctx, message, onAccepted)
			// The count falls first, because a client may hang up the moment that it has read the reply.
			c.unanswered.Add(-1)
			c.out.write(frame)
		})
	}
	<-accepted
}

// subscribe gives a subscription a session of its own, since a session of mcp-go's holds only one subscription.
func (c *stdioConn) subscribe(ctx context.Context, message []byte, onAccepted func()) {
	ctx, closeSession := c.openSession(ctx)
	defer closeSession()
	id := gjson.GetBytes(message, "id").Raw
	c.subscriptions.put(id, closeSession)
	defer c.subscriptions.take(id)
	c.out.write(c.replyTo(ctx, message, onAccepted))
}

// endSubscription does nothing if the id is that of some other request.
func (c *stdioConn) endSubscription(id string) {
	if closeSession, found := c.subscriptions.get(id); found {
		closeSession()
	}
}

// replyTo passes a message through mcp-go. It returns "" for a notification, and for a request that was cancelled.
func (c *stdioConn) replyTo(ctx context.Context, message []byte, onAccepted func()) string {
	// mcp-go runs no hook for a notification, or for a message that it cannot read.
	defer onAccepted()
	ex := &exchange{onAccepted: onAccepted, notify: c.notify}
	response := c.server.HandleMessage(ex.attach(ctx), message)
	if ex.cancelled || ctx.Err() != nil {
		return ""
	}
	if frame := ex.frame.Load(); frame != nil {
		return *frame
	}
	if response == nil {
		return ""
	}
	return encode(response)
}

func (c *stdioConn) notify(_ context.Context, method string, params map[string]any) {
	c.out.send(notice{method: method, params: params}.notification())
}
