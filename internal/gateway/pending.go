package gateway

import (
	"context"
	"crypto/rand"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"patchbay/mcp"
	"patchbay/mcp/tool"
)

const (
	// answerTimeout is how long a request is kept for a client that has gone away to ask its person.
	answerTimeout = 15 * time.Minute
	// maxQueuedProgress is how many reports may wait for a client that is slow to read them.
	maxQueuedProgress = 256
	// maxQueuedLogs is the same for the log messages of one request.
	maxQueuedLogs = 1024
)

// pendingRequest is a request that has been forwarded to a server, which has not replied yet.
//
// It may span several exchanges. From revision 2026-07-28 a client gets a server's question as a result, and then sends
// its request again with the answer. In between, the pendingRequest is suspended.
type pendingRequest struct {
	cancel context.CancelFunc
	// progress is nil if the client has not asked for any.
	progress chan tool.Progress
	// logs is nil unless the request itself has asked for them.
	logs      chan notice
	questions chan openQuestion
	// abandoned is closed when the client has given the request up.
	abandoned chan struct{}
	// done is closed once reply is set.
	done  chan struct{}
	reply reply

	// question and expiry are set while the request is suspended.
	question openQuestion
	expiry   *time.Timer
}

// forwarder sends a client's request to the right server, and waits for the reply.
type forwarder func(context.Context, *exchange, mcp.Caller) reply

// resumable returns a handler that forwards a new request, or goes on with the suspended one that the client names.
func (g *Gateway) resumable(forward forwarder) handler {
	return func(ctx context.Context, ex *exchange) reply {
		if state := ex.params["requestState"].Str; state != "" {
			return g.resume(ctx, ex, state)
		}
		if level := requestLogLevel(ctx); level != "" {
			if err := checkLogLevel(level); err != nil {
				return failureReply(err)
			}
		}
		pending := g.start(ctx, ex, forward)
		return g.awaitReply(ctx, ex, pending)
	}
}

// start forwards a request in the background, so that it can outlive the exchange that began it.
func (g *Gateway) start(ctx context.Context, ex *exchange, forward forwarder) *pendingRequest {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	pending := &pendingRequest{
		cancel:    cancel,
		questions: make(chan openQuestion),
		abandoned: make(chan struct{}),
		done:      make(chan struct{}),
	}
	from := clientOf(ctx)
	caller := g.callerFor(from, pending)
	// Revision 2026-07-28 has no error that asks for a link, so its clients get the link as a question.
	caller.ReadsLinkErrors = from.opensLinks && !server.IsModernRequest(ctx)
	if ex.progressToken().Exists() {
		pending.progress = make(chan tool.Progress, maxQueuedProgress)
		caller.Progress = pending.queueProgress
	}
	if level := requestLogLevel(ctx); level != "" {
		pending.logs = make(chan notice, maxQueuedLogs)
		caller.Logs = g.logListener(level, pending.queueLog)
	}
	go func() {
		stopWatching := context.AfterFunc(g.lifetime, cancel)
		defer stopWatching()
		pending.reply = forward(ctx, ex, caller)
		cancel()
		close(pending.done)
	}()
	return pending
}

// callerFor describes a client to the Hub. A question that the client cannot take goes to whoever watches the Hub.
func (g *Gateway) callerFor(from client, pending *pendingRequest) mcp.Caller {
	ask := func(ctx context.Context, question tool.Question) tool.Answer {
		if from.canAsk(question) {
			answer, asked := pending.ask(ctx, question)
			if asked {
				return answer
			}
		}
		return g.hub.Ask(ctx, question)
	}
	return mcp.Caller{Label: from.name, Session: from.session, Ask: ask}
}

// awaitReply passes on the server's progress, logs and questions, until there is a reply for this exchange.
func (g *Gateway) awaitReply(ctx context.Context, ex *exchange, pending *pendingRequest) reply {
	session := server.ClientSessionFromContext(ctx)
	for {
		select {
		case progress := <-pending.progress:
			ex.reportProgress(ctx, progress)
		case message := <-pending.logs:
			sendInOrder(ctx, session, message.notification())
		case question := <-pending.questions:
			if server.IsModernRequest(ctx) {
				return g.suspend(pending, question)
			}
			go func() { question.answer <- g.elicit(ctx, question) }()
		case <-pending.done:
			for len(pending.progress) > 0 {
				ex.reportProgress(ctx, <-pending.progress)
			}
			for len(pending.logs) > 0 {
				message := <-pending.logs
				sendInOrder(ctx, session, message.notification())
			}
			return pending.reply
		case <-ctx.Done():
			pending.abandon()
			// The exchange sees the cancellation too, and makes the reply for it.
			return reply{}
		}
	}
}

// suspend keeps a request until its client comes back with the answer. It returns the reply that asks the question.
func (g *Gateway) suspend(pending *pendingRequest, question openQuestion) reply {
	state := rand.Text()
	pending.question = question
	pending.expiry = time.AfterFunc(answerTimeout, func() {
		_, stillSuspended := g.suspended.take(state)
		if stillSuspended {
			pending.abandon()
		}
	})
	g.suspended.put(state, pending)
	return inputRequiredReply(state, question.Question)
}

// resume gives a suspended request the client's answer. If the client has brought none, it is asked again.
func (g *Gateway) resume(ctx context.Context, ex *exchange, state string) reply {
	pending, found := g.suspended.take(state)
	if !found {
		const message = "the question has been answered already, or has expired; send the request afresh"
		return errorReply(mcpgo.INVALID_PARAMS, message)
	}
	pending.expiry.Stop()
	response := ex.params["inputResponses"].Get(questionKey)
	if !response.Exists() {
		return g.suspend(pending, pending.question)
	}
	pending.question.answer <- parseAnswer(response)
	return g.awaitReply(ctx, ex, pending)
}

// queueProgress drops a report if the queue is full, because a client that does not read must not hold up the server.
func (p *pendingRequest) queueProgress(progress tool.Progress) {
	select {
	case p.progress <- progress:
	default:
	}
}

// queueLog drops a message if the queue is full, as queueProgress does.
func (p *pendingRequest) queueLog(message notice) {
	select {
	case p.logs <- message:
	default:
	}
}

// ask puts a question to the client, and waits for the answer. It reports false if the request ended before the client
// could be asked.
func (p *pendingRequest) ask(ctx context.Context, question tool.Question) (tool.Answer, bool) {
	open := openQuestion{Question: question, ctx: ctx, answer: make(chan tool.Answer, 1)}
	select {
	case p.questions <- open:
	case <-p.done:
		return tool.Answer{}, false
	}
	select {
	case answer := <-open.answer:
		return answer, true
	case <-ctx.Done():
	case <-p.abandoned:
	}
	return tool.Answer{Action: tool.Cancel}, true
}

func (p *pendingRequest) abandon() {
	close(p.abandoned)
	p.cancel()
}
