package journal

import (
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

const (
	maxTrafficBytes = 2 << 20
	maxFrameBytes   = 64 << 10
	// exchangeOverhead charges an exchange for its fields, of which it has many more than a line.
	exchangeOverhead = 4 * itemOverhead
)

// Message is a JSON-RPC request or notification.
type Message struct {
	// Incoming means that the server sent it.
	Incoming bool
	// ID is JSON, and is empty for a notification.
	ID     string
	Method string
	// Params is JSON.
	Params string
	// Caller says who sent it, in patchbay or through it.
	Caller string
	// Tag is the caller's own id for it.
	Tag string
}

// Reply is how a request ended.
type Reply struct {
	// Body is the result or the error, as JSON.
	Body string
	// Failure says why there is no result.
	Failure string
	// Declined means that there is no result, and that this is in order.
	Declined   bool
	HTTPStatus int
}

// Exchange is a message paired with its reply. A long Params or Body is cut short, and the sizes are of the whole.
type Exchange struct {
	Message
	Reply
	Time      time.Time
	Size      int
	Answered  bool
	ReplySize int
	Latency   time.Duration
	// IsError means that the reply is a result in which the tool reports an error.
	IsError bool

	// The headers are those of the last try over HTTP. They are masked only on demand, since a search reads every
	// exchange at each key.
	requestHeaders, responseHeaders []Header
	journal                         *Journal
}

// Pending is a recorded message that may yet get a reply.
type Pending struct {
	journal *Journal
	number  int
	// exchange is replaced and never changed, since views read it without a lock.
	exchange atomic.Pointer[Exchange]
}

// Record adds a message to the traffic.
func (j *Journal) Record(message Message) *Pending {
	exchange := Exchange{Message: message, Time: time.Now(), Size: len(message.Params), journal: j}
	exchange.Params = truncate(message.Params)
	pending := &Pending{journal: j}
	pending.exchange.Store(&exchange)
	size := len(exchange.Params) + len(exchange.Method) + exchangeOverhead
	j.mu.Lock()
	pending.number = j.traffic.add(pending, size)
	j.mu.Unlock()
	pending.announce()
	return pending
}

// Finish pairs the message with its reply.
func (p *Pending) Finish(reply Reply) {
	size := len(reply.Body)
	isError := reportsToolError(p.exchange.Load().Method, reply.Body)
	reply.Body = truncate(reply.Body)
	reply.Failure = truncate(reply.Failure)
	if isError || reply.Failure != "" {
		p.journal.noteErrorReply(reply.Body, size > len(reply.Body))
	}
	p.update(len(reply.Body)+len(reply.Failure), func(exchange *Exchange) {
		exchange.Reply = reply
		exchange.Answered = true
		exchange.IsError = isError
		exchange.ReplySize = size
		exchange.Latency = time.Since(exchange.Time)
	})
	p.announce()
}

// update replaces the exchange with a changed copy, and charges it for the bytes that the change adds.
func (p *Pending) update(addedBytes int, change func(*Exchange)) {
	p.journal.mu.Lock()
	defer p.journal.mu.Unlock()
	exchange := *p.exchange.Load()
	change(&exchange)
	p.exchange.Store(&exchange)
	p.journal.traffic.grow(p.number, addedBytes)
}

// reportsToolError reports whether a reply holds a tool's result with isError. A task brings that in a later reply.
func reportsToolError(method, body string) bool {
	switch method {
	case "tools/call", "tasks/result":
		return gjson.Get(body, "isError").Bool()
	case "tasks/get":
		return gjson.Get(body, "result.isError").Bool()
	default:
		return false
	}
}

// truncate returns a copy of the start of a long frame, so that the rest can be freed.
func truncate(frame string) string {
	if len(frame) <= maxFrameBytes {
		return frame
	}
	return strings.Clone(frame[:maxFrameBytes])
}

func (p *Pending) announce() {
	if debugging() {
		exchange := p.masked()
		slog.Debug("traffic",
			"server", p.journal.server,
			"incoming", exchange.Incoming,
			"id", exchange.ID,
			"method", exchange.Method,
			"params", exchange.Params,
			"reply", exchange.Body,
			"failure", exchange.Failure,
			"http", exchange.HTTPStatus,
			"latency", exchange.Latency)
	}
	p.journal.changed()
}

func (p *Pending) masked() Exchange {
	exchange := *p.exchange.Load()
	exchange.Params = p.journal.mask(exchange.Params, exchange.Size > len(exchange.Params))
	exchange.Body = p.journal.mask(exchange.Body, exchange.ReplySize > len(exchange.Body))
	exchange.Failure = p.journal.mask(exchange.Failure, len(exchange.Failure) == maxFrameBytes)
	return exchange
}

// Traffic returns the exchanges so far.
func (j *Journal) Traffic() View[Exchange] {
	j.mu.Lock()
	defer j.mu.Unlock()
	exchanges := j.traffic.items
	return View[Exchange]{
		Dropped: j.traffic.dropped,
		Len:     len(exchanges),
		At:      func(i int) Exchange { return exchanges[i].masked() },
	}
}

// Tagged returns the exchanges to which a caller gave this tag.
func (j *Journal) Tagged(tag string) []Exchange {
	j.mu.Lock()
	all := j.traffic.items
	j.mu.Unlock()
	var tagged []Exchange
	for _, pending := range all {
		if pending.exchange.Load().Tag == tag {
			tagged = append(tagged, pending.masked())
		}
	}
	return tagged
}
