package middleware

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"patchbay/internal/agent/llm"
)

func checkModels(names []string, key string) error {
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(name, ":") }) {
		return errors.New("needs " + key + ", each of them provider:model")
	}
	return nil
}

// refusedError is middleware's own no, which another model must not get round.
type refusedError struct{ error }

func newFallback(c Config, _ Host) (Middleware, error) {
	return Middleware{Model: func(ctx context.Context, call ModelCall, next Generate) (llm.Message, error) {
		answer, err := next(ctx, call)
		failures := err
		for _, call.Model = range c.Models {
			if _, refused := errors.AsType[refusedError](err); err == nil || refused || ctx.Err() != nil {
				break
			}
			answer, err = next(ctx, call)
			failures = errors.Join(failures, err)
		}
		if err != nil {
			return answer, failures
		}
		return answer, nil
	}}, checkModels(c.Models, "models, a list")
}

func newSelect(c Config, _ Host) (Middleware, error) {
	if c.Key == "" {
		return Middleware{}, errors.New("needs key, the name of a value in the run's context")
	}
	return Middleware{Model: func(ctx context.Context, call ModelCall, next Generate) (llm.Message, error) {
		call.Model = cmp.Or(c.Choices[call.Context[c.Key]], call.Model)
		return next(ctx, call)
	}}, checkModels(slices.Collect(maps.Values(c.Choices)), "choices, a table from values to models")
}
