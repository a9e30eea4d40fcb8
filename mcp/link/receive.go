package link

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/journal"
)

// doubtGrace is how long a request has to get a reply of its own, before an error with no id is taken for it.
const doubtGrace = 3 * time.Second

// route is the way by which a message came.
type route struct {
	// carrier is the id of the request in whose HTTP response it came, if any.
	carrier string
	// wholeBody means that the response was plain JSON, which unlike a stream cannot be a replay of old replies.
	wholeBody bool
	// main marks a local server's stdout and the stream of the SSE transport, where mcp-go expects every reply.
	main bool
}

// receive takes a message from the server, on any transport. It returns what mcp-go gets for it, which may be nothing.
func (l *Link) receive(message frame, from route) string {
	if message.isReply() {
		return l.receiveReply(message, from)
	}
	if message.method == "" {
		l.lapses.note(WrongOutcomes, "")
		return ""
	}
	if !message.hasRightVersion() {
		l.lapses.note(WrongVersion, message.method)
	}
	call := message.asCall()
	if call.id != "" {
		l.observeRequest(call)
	}
	return call.raw
}

func (l *Link) receiveReply(reply frame, from route) string {
	l.probe.noteReply(reply)
	found := l.replies.match(reply, from)
	if found.id == "" {
		if reply.id == "" && from.main {
			l.lapses.note(UnaskedReply, "")
		}
		if reply.id == "" && reply.failure != "" {
			l.opts.Journal.Print(journal.Patchbay, "an error that names no request: "+reply.failure)
		}
		return ""
	}
	if found.doubtful {
		time.AfterFunc(doubtGrace, func() { l.deliverReply(found.id, reply, route{}) })
		return ""
	}
	return l.deliverReply(found.id, reply, from)
}

// deliverReply keeps a reply for its request. mcp-go gets only a token of it, which is enough to end its wait. It would
// drop an odd reply, and read a large one four times over.
func (l *Link) deliverReply(id string, reply frame, from route) string {
	interrupt := l.replies.keep(id, reply)
	if interrupt == nil {
		return ""
	}
	expectedHere := from.main || (from.carrier == id && !l.usesSSE())
	if !expectedHere {
		interrupt()
		return ""
	}
	if reply.failure != "" {
		return `{"jsonrpc":"2.0","id":` + id + `,"error":{}}`
	}
	return `{"jsonrpc":"2.0","id":` + id + `,"result":{}}`
}

// receiveBroken takes text that is not JSON. If it was meant as a reply, its request fails now and not at its timeout.
func (l *Link) receiveBroken(text string, from route) string {
	if !strings.HasPrefix(text, "{") {
		return ""
	}
	meant := parseFrame(text)
	if meant.version == "" || meant.id == "" || !meant.hasOutcome() {
		return ""
	}
	// The text is not quoted, since a cut could leave half a secret, which no mask would know.
	reason := "the server's reply of " + strconv.Itoa(len(text)) + " bytes is not valid JSON: " + syntaxFault(text)
	return l.receiveReply(frame{raw: text, id: meant.id, failure: jsontext.Quote(reason)}, from)
}

func syntaxFault(text string) string {
	var raw json.RawMessage
	if err := json.Unmarshal([]byte(text), &raw); err != nil {
		return err.Error()
	}
	return "it is nested too deeply"
}

// carrierKey holds a request's id in the context of its HTTP requests.
type carrierKey struct{}

// exchange sends a request, and returns the frame of its reply if one came.
func (l *Link) exchange(ctx context.Context, request transport.JSONRPCRequest) (frame, delivery, error) {
	id := idText(request.ID)
	elsewhere, answer := context.WithCancel(context.Background())
	defer answer()
	l.replies.expect(id, answer)
	ctx = context.WithValue(ctx, carrierKey{}, id)
	response, outcome, err := l.send(ctx, func(ctx context.Context) (*transport.JSONRPCResponse, error) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		context.AfterFunc(elsewhere, stop)
		response, err := l.transport.SendRequest(ctx, request)
		if err != nil && elsewhere.Err() != nil {
			return &transport.JSONRPCResponse{}, nil
		}
		return response, err
	})
	mayFollow := outcome.sent && !outcome.refused() && id != probeID
	reply := l.replies.take(id, mayFollow)
	if err == nil && reply.raw == "" {
		reply = frameOf(response)
	}
	return reply, outcome, err
}
