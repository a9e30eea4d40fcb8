package agent

import (
	"context"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
)

func (r *Run) loadMemory(ctx context.Context) error {
	if r.agent.Memory == nil {
		return nil
	}
	memory, err := r.agent.Memory(ctx)
	r.memory = memory
	return err
}

// takeRequest stores the decisions or the messages that the run was started with.
func (r *Run) takeRequest(ctx context.Context) error {
	if r.Resume != nil {
		return r.takeDecisions(ctx)
	}
	if r.Dismiss {
		return r.dismissTurn(ctx)
	}
	r.notifyOfUnmatchedPatterns()
	if len(r.Input) == 0 {
		return nil
	}
	// Nothing is stored until middleware has accepted every message.
	messages, err := r.screenInput(ctx)
	if err != nil {
		return err
	}
	if err := r.skipOpenCalls(ctx); err != nil {
		return err
	}
	for _, message := range messages {
		if err := r.store(threads.Step{Message: &message, Context: r.Context}); err != nil {
			return err
		}
	}
	return nil
}

// skipOpenCalls closes the calls that the person has passed over, and tells them of those that waited for approval.
func (r *Run) skipOpenCalls(ctx context.Context) error {
	for _, call := range r.State.Waiting().Asks() {
		r.notify("%s was waiting for approval, and is not run.", call.Name)
	}
	return r.closeOpenCalls(ctx)
}

func (r *Run) dismissTurn(ctx context.Context) error {
	if err := r.skipOpenCalls(ctx); err != nil {
		return err
	}
	return r.store(threads.Step{Dismissed: true})
}

// screenInput passes the person's messages through middleware.
func (r *Run) screenInput(ctx context.Context) ([]llm.Message, error) {
	var screened []llm.Message
	for _, message := range r.Input {
		text, err := r.agent.Middleware.Input(ctx, r.forMiddleware(), message.Text)
		if err != nil {
			return nil, err
		}
		attached, err := r.agent.Middleware.Input(ctx, r.forMiddleware(), r.mask(message.Attached))
		if err != nil {
			return nil, err
		}
		message.Text = text
		message.Attached = attached
		screened = append(screened, message)
	}
	return screened, nil
}

func (r *Run) notifyOfUnmatchedPatterns() {
	if len(r.Allow) == 0 && len(r.agent.Policy.InterruptOn) == 0 {
		return
	}
	// If the tools cannot be listed, the next step reports it.
	toolSet, _ := r.currentTools()
	for _, warning := range r.agent.Policy.Unmatched(toolSet, r.Allow...) {
		r.notify("%s", warning)
	}
}
