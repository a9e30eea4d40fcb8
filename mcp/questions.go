package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"patchbay/mcp/tool"
)

// activeCall is a request in flight, with a clock that stops while a person is asked.
type activeCall struct {
	caller Caller
	ctx    context.Context

	mu        sync.Mutex
	timer     *time.Timer
	deadline  time.Time
	remaining time.Duration
	pauses    int
}

type activeCallKey struct{}

type activeCalls struct {
	mu  sync.Mutex
	all map[*activeCall]struct{}
}

func (a *activeCalls) begin(ctx context.Context, caller Caller) (timed context.Context, finish func()) {
	call := &activeCall{caller: caller, deadline: time.Now().Add(caller.Timeout)}
	timed, cancel := context.WithCancelCause(context.WithValue(ctx, activeCallKey{}, call))
	call.ctx = timed
	call.timer = time.AfterFunc(caller.Timeout, func() { cancel(fmt.Errorf("%w after %s", ErrTimeout, caller.Timeout)) })
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.all == nil {
		a.all = map[*activeCall]struct{}{}
	}
	a.all[call] = struct{}{}
	return timed, func() {
		call.timer.Stop()
		cancel(nil)
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.all, call)
	}
}

// suspects lists the calls that may have raised a question. Before 2026-07-28, stdio and SSE do not say.
func (a *activeCalls) suspects(ctx context.Context) []*activeCall {
	if call, known := ctx.Value(activeCallKey{}).(*activeCall); known {
		return []*activeCall{call}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Collect(maps.Keys(a.all))
}

func (c *activeCall) pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.timer.Stop()
		c.remaining = time.Until(c.deadline)
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pauses--; c.pauses == 0 && c.ctx.Err() == nil {
			c.deadline = time.Now().Add(c.remaining)
			c.timer.Reset(c.remaining)
		}
	}
}

// ask puts a server's question to the caller who raised it, or else to whoever watches the Hub.
func (s *server) ask(ctx context.Context, question tool.Question) tool.Answer {
	ctx, withdraw := context.WithCancel(ctx)
	defer withdraw()
	suspects := s.calls.suspects(ctx)
	for _, call := range suspects {
		defer call.pause()()
	}
	if len(suspects) == 1 {
		defer context.AfterFunc(suspects[0].ctx, withdraw)()
	}
	// With calls from several callers in flight, a guess could show one's question to another.
	oneCaller := !slices.ContainsFunc(suspects, func(call *activeCall) bool {
		return call.caller.Label != suspects[0].caller.Label || call.caller.Session != suspects[0].caller.Session
	})
	if len(suspects) > 0 && oneCaller && suspects[0].caller.Ask != nil {
		return suspects[0].caller.Ask(ctx, question)
	}
	return s.hub.Ask(ctx, question)
}

// Ask puts a question to whoever watches the Hub, and declines it if no one does.
func (h *Hub) Ask(ctx context.Context, question tool.Question) tool.Answer {
	if h.opts.Ask == nil {
		return tool.Answer{Action: tool.Decline}
	}
	return h.opts.Ask(ctx, question)
}

// Inbox queues questions for a person. None is dropped: each waits until it is answered or withdrawn.
type Inbox struct {
	changed func()
	mu      sync.Mutex
	waiting []*Waiting
}

// Waiting is a question in an Inbox.
type Waiting struct {
	tool.Question
	answer chan tool.Answer
}

// NewInbox returns an Inbox that calls changed when its queue changes.
func NewInbox(changed func()) *Inbox { return &Inbox{changed: changed} }

// Ask queues a question and waits for its answer.
func (in *Inbox) Ask(ctx context.Context, question tool.Question) tool.Answer {
	waiting := &Waiting{question, make(chan tool.Answer, 1)}
	in.edit(func(queue []*Waiting) []*Waiting { return append(queue, waiting) })
	defer in.edit(func(queue []*Waiting) []*Waiting {
		return slices.DeleteFunc(queue, func(other *Waiting) bool { return other == waiting })
	})
	select {
	case answer := <-waiting.answer:
		return answer
	case <-ctx.Done():
		return tool.Answer{Action: tool.Cancel}
	}
}

func (in *Inbox) edit(change func([]*Waiting) []*Waiting) {
	in.mu.Lock()
	in.waiting = change(slices.Clone(in.waiting))
	in.mu.Unlock()
	in.changed()
}

// Waiting lists the open questions, oldest first.
func (in *Inbox) Waiting() []*Waiting {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.waiting
}

// Reply answers the question. Only the first reply counts.
func (w *Waiting) Reply(answer tool.Answer) {
	select {
	case w.answer <- answer:
	default:
	}
}
