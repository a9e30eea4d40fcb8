// Package middleware is what a team puts around an agent's model calls and tool calls.
// Its types leave out the system prompt, the store and approvals, so no middleware can reach them.
//
// Config.Build turns one of a folder's [[middleware]] tables into a Middleware, which is a set of hooks. The agent
// calls them through a Chain. To add a type, write its constructor and list it in kinds.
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
	// Runs and By say what was decided, and by whom. They are set only for the hook Tool. By is a label for audits.
	Runs bool
	By   string
	// Operator is the subject of the operator who decided, or "".
	Operator string
	// Lost means that the call was running when its process ended.
	Lost bool
}

// Generate asks the model.
type Generate func(context.Context, ModelCall) (llm.Message, error)

// Execute gets a call's result.
type Execute = func(context.Context) tools.Result

// TextHook returns the text to use in place of the given one.
type TextHook func(ctx context.Context, run Run, text string) (string, error)

// ModelHook surrounds a request to the model, which it makes by calling next.
type ModelHook func(ctx context.Context, call ModelCall, next Generate) (llm.Message, error)

// ToolHook surrounds a call of a tool, whose result it gets by calling next.
type ToolHook func(ctx context.Context, call ToolCall, next Execute) tools.Result

// Middleware is a set of hooks, any of which may be nil.
type Middleware struct {
	// Input sees a person's text before it is stored. An error stops the run.
	Input TextHook
	Model ModelHook
	// Check sees a call before its approval, and returns the arguments to use. An error denies it.
	Check func(ctx context.Context, call ToolCall) (string, error)
	// Tool surrounds a call that has been decided on, even a refused one. It cannot change the call.
	Tool ToolHook
	// OnlyMeasures means that the hooks change nothing that passes through them.
	OnlyMeasures bool
}

// Chain is middleware in order. The first is outermost.
type Chain []Middleware

// Input passes text through each Input hook, until one fails or no text is left.
func (c Chain) Input(ctx context.Context, run Run, text string) (string, error) {
	for _, hooks := range c {
		if hooks.Input == nil || text == "" {
			continue
		}
		changed, err := hooks.Input(ctx, run, text)
		if err != nil {
			return "", err
		}
		text = changed
	}
	return text, nil
}

// Model asks the model from inside each Model hook.
func (c Chain) Model(ctx context.Context, call ModelCall, generate Generate) (llm.Message, error) {
	for _, hooks := range slices.Backward(c) {
		if hooks.Model == nil {
			continue
		}
		next := generate
		generate = func(ctx context.Context, call ModelCall) (llm.Message, error) {
			return hooks.Model(ctx, call, next)
		}
	}
	return generate(ctx, call)
}

// Check passes a call through each Check hook until one denies it, and returns the arguments to use.
func (c Chain) Check(ctx context.Context, call ToolCall) (string, error) {
	for _, hooks := range c {
		if hooks.Check == nil {
			continue
		}
		arguments, err := hooks.Check(ctx, call)
		if err != nil {
			return "", err
		}
		call.Arguments = arguments
	}
	return call.Arguments, nil
}

// Tool runs a call from inside each Tool hook.
func (c Chain) Tool(ctx context.Context, call ToolCall, execute Execute) tools.Result {
	for _, hooks := range slices.Backward(c) {
		if hooks.Tool == nil {
			continue
		}
		next := execute
		execute = func(ctx context.Context) tools.Result { return hooks.Tool(ctx, call, next) }
	}
	return execute(ctx)
}
