package middleware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
)

func (c Config) checkLimits() error {
	if c.RunLimit == nil && c.ThreadLimit == nil || c.RunLimit != nil && *c.RunLimit < 0 || c.ThreadLimit != nil && *c.ThreadLimit < 0 {
		return errors.New("needs run_limit or thread_limit, a number of calls")
	}
	return nil
}

func (c Config) withinLimits(count Count) error {
	switch {
	case c.ThreadLimit != nil && count.InThread >= *c.ThreadLimit:
		return fmt.Errorf("the agent's %s of %d for a thread is reached; start a new thread", c.Type, *c.ThreadLimit)
	case c.RunLimit != nil && count.InRun >= *c.RunLimit:
		return fmt.Errorf("the agent's %s of %d for a run is reached", c.Type, *c.RunLimit)
	}
	return nil
}

func newModelLimit(c Config, _ Host) (Middleware, error) {
	return Middleware{Model: func(ctx context.Context, call ModelCall, next Generate) (llm.Message, error) {
		if err := c.withinLimits(call.Count); err != nil {
			return llm.Message{}, err
		}
		return next(ctx, call)
	}}, c.checkLimits()
}

func newToolLimit(c Config, _ Host) (Middleware, error) {
	return Middleware{Check: func(_ context.Context, call ToolCall) (string, error) {
		return call.Arguments, c.withinLimits(call.Count)
	}}, c.checkLimits()
}

const (
	mostRetries  = 10
	longestDelay = time.Minute
)

func newRetry(c Config, _ Host) (Middleware, error) {
	retries, first := *cmp.Or(c.MaxRetries, new(2)), *cmp.Or(c.InitialDelay, new(1.0))
	if retries < 0 || retries > mostRetries || !(first >= 0 && first <= longestDelay.Seconds()) {
		return Middleware{}, fmt.Errorf("takes max_retries from 0 to %d, and initial_delay from 0 to %.0f seconds", mostRetries, longestDelay.Seconds())
	}
	return Middleware{Tool: func(ctx context.Context, call ToolCall, next func(context.Context) tools.Result) tools.Result {
		for attempt := 0; ; attempt++ {
			result := next(ctx)
			if !result.Failed || !call.Runs || !call.Repeatable || attempt == retries {
				return result
			}
			select {
			case <-ctx.Done():
				return result
			case <-time.After(min(time.Duration(first*float64(time.Second))<<attempt, longestDelay)):
			}
		}
	}}, nil
}
