package agent

import (
	"context"
	"fmt"
	"sync"

	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/middleware"
	"patchbay/internal/agent/sandbox"
	"patchbay/internal/agent/threads"
)

// Run is one run, from Begin until Finish.
type Run struct {
	Request
	ID    string
	State *threads.State
	// BeforeRelease is told how the run has ended, while the run still has its thread. It may be nil.
	BeforeRelease func(Outcome, error)

	agent        *Agent
	thread       threads.Thread
	lease        *threads.Lease
	memory       string
	briefing     briefing
	usage        llm.Usage
	windowTokens int
	// earlierCalls counts the thread's calls that had their results before this run.
	earlierCalls int
	// operator is nil unless the run is served.
	operator fault.Operator
	// notices holds those that have been given, so that none is repeated.
	notices map[string]bool

	// stepMu orders the steps of calls that run together.
	stepMu sync.Mutex
	// resultMu lets one result at a time take from the room that the results of a turn share.
	resultMu sync.Mutex

	// sandbox is nil until the thread has one.
	sandbox *sandbox.Hold
	// sandboxLost means that the thread's sandbox is gone, and that the model has not been told yet.
	sandboxLost bool
}

// Finish runs until the model has answered, or a person must decide, and then frees the thread.
func (r *Run) Finish(ctx context.Context) (Outcome, error) {
	defer r.agent.runs.Done()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stopWatching := context.AfterFunc(r.lease.Ended, func() { cancel(context.Cause(r.lease.Ended)) })
	defer stopWatching()

	r.operator = fault.OperatorOf(ctx)
	err := r.work(ctx)
	// A run from an earlier checkpoint that has stored nothing leaves the thread as it was.
	latest := r.State.Latest()
	isUnchanged := latest != r.State
	r.State = latest

	outcome := Outcome{Waiting: r.State.Waiting(), Usage: r.usage}
	status := threads.Idle
	switch {
	case outcome.Waiting != nil:
		status = threads.Interrupted
	case isUnchanged:
		status = threads.AsBefore
	case err != nil && ctx.Err() == nil:
		status = threads.Failed
	case r.State.Answered():
		outcome.Answer = r.lastMessage().Text
	}
	r.releaseSandbox()
	if r.BeforeRelease != nil {
		r.BeforeRelease(outcome, err)
	}
	r.lease.Release(status)
	return outcome, err
}

// work recovers from an earlier run that died, takes the request, and enters the loop.
func (r *Run) work(ctx context.Context) error {
	if err := r.openSandbox(ctx); err != nil {
		return err
	}
	if err := r.closeLostCalls(ctx); err != nil {
		return err
	}
	if r.RecoverOnly {
		return nil
	}
	if err := r.loadMemory(ctx); err != nil {
		return err
	}
	if err := r.takeRequest(ctx); err != nil {
		return err
	}
	r.countEarlierCalls()
	return r.loop(ctx)
}

// loop takes turns at running the open calls and asking the model.
func (r *Run) loop(ctx context.Context) error {
	for turn := 0; ; turn++ {
		if len(r.State.Open) > 0 {
			if err := r.runOpenCalls(ctx); err != nil {
				return err
			}
			if r.State.Waiting() != nil {
				return nil
			}
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case len(r.State.Messages) == 0, r.State.Dismissed:
			return nil
		case r.State.Answered():
			r.notifyIfCutShort(r.lastMessage())
			return nil
		case turn == r.MaxTurns:
			const format = "the model has not finished after %d turns, which is the limit"
			return fault.Public(fault.Limit, fmt.Errorf(format, turn))
		}
		if err := r.takeQueue(ctx); err != nil {
			return err
		}
		if err := r.recordLostSandbox(ctx); err != nil {
			return err
		}
		if err := r.generate(ctx, turn); err != nil {
			return err
		}
	}
}

func (r *Run) countEarlierCalls() { r.earlierCalls = r.State.Calls - len(r.State.Open) }

func (r *Run) lastMessage() llm.Message { return r.State.Messages[len(r.State.Messages)-1] }

// lastAnswer is the model's latest message. The thread must have one.
func (r *Run) lastAnswer() llm.Message { return r.State.Messages[r.lastAnswerIndex()] }

// lastAnswerIndex is -1 if the model has not answered yet.
func (r *Run) lastAnswerIndex() int {
	index := len(r.State.Messages) - 1
	for index >= 0 && r.State.Messages[index].Role != llm.Assistant {
		index--
	}
	return index
}

func (r *Run) forMiddleware() middleware.Run {
	return middleware.Run{Thread: r.Thread, ID: r.ID, Context: r.Context}
}

// store saves a step before anything acts on it. The model reads only what has been stored,
// so the secrets that are masked here reach neither the store nor the model.
func (r *Run) store(step threads.Step) error {
	step = step.Masked(r.mask)
	r.stepMu.Lock()
	defer r.stepMu.Unlock()
	step = r.State.Place(step)
	if err := r.lease.Append(step); err != nil {
		return err
	}
	r.State.Apply(step)
	r.emit(Event{Step: &step})
	return nil
}

func (r *Run) emit(event Event) {
	if r.Emit != nil {
		r.Emit(event)
	}
}

// notify gives the person a notice, unless this run has given the same one before.
func (r *Run) notify(format string, args ...any) {
	notice := r.mask(fmt.Sprintf(format, args...))
	if r.notices[notice] {
		return
	}
	r.notices[notice] = true
	r.emit(Event{Notice: notice})
}
