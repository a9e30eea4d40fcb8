package mcp

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// cancelledCallLifetime is how long a server is assumed to go on with a call that was cancelled.
const cancelledCallLifetime = time.Minute

// activeCall is a request in flight.
type activeCall struct {
	caller Caller
	ctx    context.Context
	cancel context.CancelCauseFunc
	began  time.Time
	clock  *callClock
	// openQuestions counts the unanswered questions that are taken to be this call's. activeCalls.mu guards it.
	openQuestions int
}

type activeCallKey struct{}

func newActiveCall(ctx context.Context, caller Caller) *activeCall {
	call := &activeCall{caller: caller, began: time.Now()}
	call.ctx, call.cancel = context.WithCancelCause(context.WithValue(ctx, activeCallKey{}, call))
	call.clock = startClock(caller.Timeout, call.cancel)
	return call
}

// callerID is equal for the calls of one caller.
type callerID struct{ label, session string }

func (c *activeCall) callerID() callerID {
	return callerID{label: c.caller.Label, session: c.caller.Session}
}

// activeCalls is one server's requests in flight. Its zero value is ready.
type activeCalls struct {
	mu  sync.Mutex
	all map[*activeCall]struct{}
	// lastCancelled holds when each caller last gave up on a call.
	lastCancelled map[callerID]time.Time
}

// begin starts a call and its timeout. The request must use the call's context, and be followed by finish.
func (a *activeCalls) begin(ctx context.Context, caller Caller) *activeCall {
	call := newActiveCall(ctx, caller)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.all == nil {
		a.all = map[*activeCall]struct{}{}
		a.lastCancelled = map[callerID]time.Time{}
	}
	a.all[call] = struct{}{}
	return call
}

func (a *activeCalls) finish(call *activeCall) {
	call.clock.stop()
	defer call.cancel(nil)
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.all, call)
	if call.ctx.Err() != nil && !call.caller.isRoutine {
		a.forgetOldCancellations()
		a.lastCancelled[call.callerID()] = time.Now()
	}
}

func (a *activeCalls) forgetOldCancellations() {
	maps.DeleteFunc(a.lastCancelled, func(_ callerID, when time.Time) bool {
		return time.Since(when) > cancelledCallLifetime
	})
}

// assignQuestion lists the calls that may have raised a question, and picks its owner among them. It must guess,
// since before 2026-07-28 stdio and SSE do not say. The owner is nil unless all calls are one caller's, since a wrong
// guess would show one caller's question to another. An owner must be passed to closeQuestion.
func (a *activeCalls) assignQuestion(ctx context.Context) (candidates []*activeCall, owner *activeCall) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if call, known := ctx.Value(activeCallKey{}).(*activeCall); known {
		call.openQuestions++
		return []*activeCall{call}, call
	}
	a.forgetOldCancellations()
	candidates = a.mayBeAsking()
	if len(candidates) == 0 || a.countCallers(candidates) > 1 {
		return candidates, nil
	}
	owner = slices.MinFunc(candidates, likelierToAsk)
	owner.openQuestions++
	return candidates, owner
}

// mayBeAsking leaves out the routine requests, unless there are no others.
func (a *activeCalls) mayBeAsking() []*activeCall {
	all := slices.Collect(maps.Keys(a.all))
	others := slices.DeleteFunc(slices.Clone(all), func(call *activeCall) bool { return call.caller.isRoutine })
	if len(others) == 0 {
		return all
	}
	return others
}

// countCallers counts the callers of some calls, together with any who cancelled a call lately.
func (a *activeCalls) countCallers(calls []*activeCall) int {
	callers := map[callerID]bool{}
	for id := range a.lastCancelled {
		callers[id] = true
	}
	for _, call := range calls {
		callers[call.callerID()] = true
	}
	return len(callers)
}

// likelierToAsk puts the call with the fewest open questions first, and among equals the newest.
func likelierToAsk(a, b *activeCall) int {
	if a.openQuestions != b.openQuestions {
		return a.openQuestions - b.openQuestions
	}
	return b.began.Compare(a.began)
}

func (a *activeCalls) closeQuestion(owner *activeCall) {
	a.mu.Lock()
	defer a.mu.Unlock()
	owner.openQuestions--
}
