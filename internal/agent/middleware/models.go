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

// checkModels fails unless there are models, and each has a provider. The setting is what the error asks for.
func checkModels(names []string, setting string) error {
	lacksProvider := func(name string) bool { return !strings.Contains(name, ":") }
	if len(names) == 0 || slices.ContainsFunc(names, lacksProvider) {
		return errors.New("needs " + setting + ", each of them provider:model")
	}
	return nil
}

// refusedError means that middleware itself has stopped a call of the model. No fallback may get round that.
type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

// fallback tries each of its models in turn when the run's own model fails.
type fallback struct{ models []string }

func newFallback(config Config, _ Host) (Middleware, error) {
	if err := checkModels(config.Models, "models, a list"); err != nil {
		return Middleware{}, err
	}
	return Middleware{Model: fallback{models: config.Models}.generate}, nil
}

func (f fallback) generate(ctx context.Context, call ModelCall, next Generate) (llm.Message, error) {
	answer, err := next(ctx, call)
	failures := err
	for _, model := range f.models {
		_, isRefusal := errors.AsType[refusedError](err)
		if err == nil || isRefusal || ctx.Err() != nil {
			break
		}
		call.Model = model
		answer, err = next(ctx, call)
		failures = errors.Join(failures, err)
	}
	if err != nil {
		return answer, failures
	}
	return answer, nil
}

// newSelect chooses the model by a value in the run's context. Any other value leaves the run's own model.
func newSelect(config Config, _ Host) (Middleware, error) {
	if config.Key == "" {
		return Middleware{}, errors.New("needs key, the name of a value in the run's context")
	}
	models := slices.Collect(maps.Values(config.Choices))
	if err := checkModels(models, "choices, a table from values to models"); err != nil {
		return Middleware{}, err
	}
	choose := func(ctx context.Context, call ModelCall, next Generate) (llm.Message, error) {
		value := call.Context[config.Key]
		call.Model = cmp.Or(config.Choices[value], call.Model)
		return next(ctx, call)
	}
	return Middleware{Model: choose}, nil
}
