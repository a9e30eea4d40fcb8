package middleware

import (
	"context"
	"errors"
	"fmt"

	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/llm"
)

// callLimit bounds the calls of the model, or those of tools. A limit that is nil does not apply.
type callLimit struct {
	// name is the type of the middleware, which an error names.
	name      string
	perRun    *int
	perThread *int
}

func newCallLimit(config Config) (callLimit, error) {
	hasNone := config.RunLimit == nil && config.ThreadLimit == nil
	if hasNone || isNegative(config.RunLimit) || isNegative(config.ThreadLimit) {
		return callLimit{}, errors.New("needs run_limit or thread_limit, a number of calls")
	}
	return callLimit{name: config.Type, perRun: config.RunLimit, perThread: config.ThreadLimit}, nil
}

func isNegative(limit *int) bool { return limit != nil && *limit < 0 }

func newModelLimit(config Config, _ Host) (Middleware, error) {
	limit, err := newCallLimit(config)
	if err != nil {
		return Middleware{}, err
	}
	return Middleware{Model: limit.generate}, nil
}

func newToolLimit(config Config, _ Host) (Middleware, error) {
	limit, err := newCallLimit(config)
	if err != nil {
		return Middleware{}, err
	}
	return Middleware{Check: limit.checkToolCall}, nil
}

func (l callLimit) generate(ctx context.Context, call ModelCall, next Generate) (llm.Message, error) {
	if err := l.check(call.Count); err != nil {
		return llm.Message{}, err
	}
	return next(ctx, call)
}

func (l callLimit) checkToolCall(_ context.Context, call ToolCall) (string, error) {
	return call.Arguments, l.check(call.Count)
}

func (l callLimit) check(count Count) error {
	switch {
	case l.perThread != nil && count.InThread >= *l.perThread:
		const format = "the agent's %s of %d for a thread is reached; start a new thread"
		return fault.Public(fault.Limit, fmt.Errorf(format, l.name, *l.perThread))
	case l.perRun != nil && count.InRun >= *l.perRun:
		return fault.Public(fault.Limit, fmt.Errorf("the agent's %s of %d for a run is reached", l.name, *l.perRun))
	}
	return nil
}
