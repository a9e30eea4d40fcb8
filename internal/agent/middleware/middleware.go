// Package middleware is what a team puts around an agent's model calls and tool calls.
// Its types leave out the system prompt, the store and approvals, so no middleware can reach them.
package middleware

import (
	"context"
	"slices"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
)

// Run is what middleware knows of a run.
type Run struct {
	Thread, ID string
	Context    map[string]string
}

// Count is how many calls came before this one.
type Count struct{ InRun, InThread int }

// ModelCall is one request to a model.
type ModelCall struct {
	Run
	Count
	Model string

	// Quiet holds the answer back until it is whole.
	Quiet bool
}

// ToolCall is one call of a tool.
type ToolCall struct {
	Run
	Count
	llm.Call
	// Repeatable means that the tool is read-only or idempotent.
	Repeatable bool
	// Runs and By say what was decided, and by whom. They are set for Tool alone.
	Runs bool
	By   string
	// Lost means that it was running when its process ended.
	Lost bool
}

// Generate asks the model.
type Generate func(context.Context, ModelCall) (llm.Message, error)

// Middleware is a set of hooks, any of which may be nil.
type Middleware struct {
	// Input sees a person's text before it is stored. An error stops the run.
	Input func(ctx context.Context, run Run, text string) (string, error)
	Model func(ctx context.Context, call ModelCall, next Generate) (llm.Message, error)
	// Check sees a call before its approval, and returns the arguments to use. An error denies it.
	Check func(ctx context.Context, call ToolCall) (string, error)
	// Tool surrounds a call that has been decided on, even a refused one. It cannot change the call.
	Tool func(ctx context.Context, call ToolCall, next func(context.Context) tools.Result) tools.Result
}

// Chain is middleware in order. The first is outermost.
type Chain []Middleware

// Input passes text through each.
func (c Chain) Input(ctx context.Context, run Run, text string) (_ string, err error) {
	for _, m := range c {
		if m.Input != nil && err == nil && text != "" {
			text, err = m.Input(ctx, run, text)
		}
	}
	return text, err
}

// Model asks the model from inside each.
func (c Chain) Model(ctx context.Context, call ModelCall, generate Generate) (llm.Message, error) {
	for _, m := range slices.Backward(c) {
		if next := generate; m.Model != nil {
			generate = func(ctx context.Context, call ModelCall) (llm.Message, error) { return m.Model(ctx, call, next) }
		}
	}
	return generate(ctx, call)
}

// Check passes a call through each.
func (c Chain) Check(ctx context.Context, call ToolCall) (_ string, err error) {
	for _, m := range c {
		if m.Check != nil && err == nil {
			call.Arguments, err = m.Check(ctx, call)
		}
	}
	return call.Arguments, err
}

// Tool runs a call from inside each.
func (c Chain) Tool(ctx context.Context, call ToolCall, run func(context.Context) tools.Result) tools.Result {
	for _, m := range slices.Backward(c) {
		if next := run; m.Tool != nil {
			run = func(ctx context.Context) tools.Result { return m.Tool(ctx, call, next) }
		}
	}
	return run(ctx)
}
