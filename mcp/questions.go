package mcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/mcp/tool"
)

// activeCall is a request in flight, with a clock that stops while a person is asked.
type activeCall struct {
	caller Caller
	ctx    context.Context
	began  time.Time
	asking int // how many open questions are taken to be its own; under the lock of activeCalls

	mu        sync.Mutex
	timer     *time.Timer
	deadline  time.Time
	remaining time.Duration
	pauses    int
}

// identity is equal for the calls of one caller.
type identity struct{ label, session string }

func (c *activeCall) identity() identity { return identity{c.caller.Label, c.caller.Session} }

// lingering is how long a server is taken to go on with a call that was cancelled.
const lingering = time.Minute

type activeCallKey struct{}

type activeCalls struct {
	mu  sync.Mutex
	all map[*activeCall]struct{}
	// gaveUp holds when each caller last cancelled a call.
	gaveUp map[identity]time.Time
}

func (a *activeCalls) begin(ctx context.Context, caller Caller) (timed context.Context, finish func()) {
	call := &activeCall{caller: caller, began: time.Now(), deadline: time.Now().Add(caller.Timeout)}
	timed, cancel := context.WithCancelCause(context.WithValue(ctx, activeCallKey{}, call))
	call.ctx = timed
	call.timer = time.AfterFunc(caller.Timeout, func() { cancel(fmt.Errorf("%w after %s", ErrTimeout, caller.Timeout)) })
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.all == nil {
		a.all, a.gaveUp = map[*activeCall]struct{}{}, map[identity]time.Time{}
	}
	a.all[call] = struct{}{}
	return timed, func() {
		call.timer.Stop()
		defer cancel(nil)
		a.mu.Lock()
		defer a.mu.Unlock()
		if delete(a.all, call); timed.Err() != nil {
			a.forgetOld()
			a.gaveUp[call.identity()] = time.Now()
		}
	}
}

func (a *activeCalls) forgetOld() {
	maps.DeleteFunc(a.gaveUp, func(_ identity, when time.Time) bool { return time.Since(when) > lingering })
}

// suspects lists the calls that may have raised a question: before 2026-07-28, stdio and SSE do not say.
// likeliest is nil unless all are one caller's, since a guess could show one's question to another.
func (a *activeCalls) suspects(ctx context.Context) (all []*activeCall, likeliest *activeCall) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if call, known := ctx.Value(activeCallKey{}).(*activeCall); known {
		call.asking++
		return []*activeCall{call}, call
	}
	a.forgetOld()
	callers := maps.Clone(a.gaveUp)
	for call := range a.all {
		all, callers[call.identity()] = append(all, call), call.began
	}
	if len(all) == 0 || len(callers) > 1 {
		return all, nil
	}
	likeliest = slices.MinFunc(all, func(a, b *activeCall) int { return cmp.Or(a.asking-b.asking, b.began.Compare(a.began)) })
	likeliest.asking++
	return all, likeliest
}

func (a *activeCalls) answered(call *activeCall) {
	a.mu.Lock()
	defer a.mu.Unlock()
	call.asking--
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
	suspects, likeliest := s.calls.suspects(ctx)
	var ended atomic.Int64
	for _, call := range suspects {
		defer call.pause()()
		defer context.AfterFunc(call.ctx, func() {
			if int(ended.Add(1)) == len(suspects) {
				withdraw()
			}
		})()
	}
	if likeliest != nil {
		defer s.calls.answered(likeliest)
		if likeliest.caller.Ask != nil {
			return likeliest.caller.Ask(ctx, question)
		}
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
