package gateway

import (
	"context"
	"sync"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"patchbay/internal/sys/notify"
)

const (
	// maxQueuedBytes is how much of each kind of notice may wait for a client that is slow to read.
	maxQueuedBytes = 4 << 20
	// noticeOverheadBytes is about what a notice takes up beyond its text.
	noticeOverheadBytes = 512
	// maxFlushed bounds how many earlier notices a reply waits for, so that a flood delays it little.
	maxFlushed = 256
	// These bound the delay between two looks at something of mcp-go's that gives no signal.
	minPollDelay = time.Millisecond
	maxPollDelay = 250 * time.Millisecond
)

// notice is a notification for one client. mcp-go dictates the type of its parameters.
type notice struct {
	method string
	params map[string]any
	// textBytes is the size of the part that a server has chosen.
	textBytes int
}

func (n notice) size() int {
	return n.textBytes + noticeOverheadBytes
}

func (n notice) notification() mcpgo.JSONRPCNotification {
	return mcpgo.JSONRPCNotification{
		JSONRPC: mcpgo.JSONRPC_VERSION,
		Notification: mcpgo.Notification{
			Method: n.method,
			Params: mcpgo.NotificationParams{AdditionalFields: n.params},
		},
	}
}

// outbox sends notices to one client, in order. A client that does not read holds up neither a server nor another
// client, and a flood of one kind of notice does not push out another.
type outbox struct {
	// send may block.
	send     func(mcpgo.JSONRPCNotification)
	progress notify.Signal

	mu sync.Mutex
	// queue keeps a notice until it has been sent.
	queue         []notice
	bytesByMethod map[string]int
	sent          int
}

func newOutbox(send func(mcpgo.JSONRPCNotification)) *outbox {
	return &outbox{send: send, bytesByMethod: map[string]int{}}
}

// add never blocks. It drops the notice if too much of its kind is waiting.
func (o *outbox) add(n notice) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.bytesByMethod[n.method] >= maxQueuedBytes {
		return
	}
	o.bytesByMethod[n.method] += n.size()
	o.queue = append(o.queue, n)
	if len(o.queue) == 1 {
		go o.sendAll(n)
	}
}

func (o *outbox) sendAll(next notice) {
	for more := true; more; {
		o.send(next.notification())
		next, more = o.advance()
		o.progress.Fire()
	}
}

// advance removes the notice that has been sent, and returns the next.
func (o *outbox) advance() (notice, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	done := o.queue[0]
	o.bytesByMethod[done.method] -= done.size()
	o.sent++
	o.queue = o.queue[1:]
	if len(o.queue) == 0 {
		o.queue = nil
		return notice{}, false
	}
	return o.queue[0], true
}

func (o *outbox) counts() (sent, waiting int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.sent, len(o.queue)
}

// flush waits for the notices that have been added so far, or until ctx ends.
func (o *outbox) flush(ctx context.Context) {
	sent, waiting := o.counts()
	if waiting == 0 {
		return
	}
	// Those that take longer come after the reply.
	_ = o.progress.Until(ctx, func() bool {
		sentNow, _ := o.counts()
		return sentNow >= sent+min(waiting, maxFlushed)
	})
}

// sendToSession fills a session's channel only half. mcp-go drops what finds it full, such as a list's change.
func sendToSession(ctx context.Context, channel chan<- mcpgo.JSONRPCNotification, message mcpgo.JSONRPCNotification) {
	pollUntil(ctx, func() bool { return len(channel) < cap(channel)/2 })
	if ctx.Err() != nil {
		return
	}
	select {
	case channel <- message:
	case <-ctx.Done():
	}
}

// pollUntil returns when a condition holds or ctx has ended.
func pollUntil(ctx context.Context, holds func() bool) {
	delay := minPollDelay
	for ctx.Err() == nil && !holds() {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
		delay = min(2*delay, maxPollDelay)
	}
}
