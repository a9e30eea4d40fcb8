package middleware

import (
	"context"

	"patchbay/internal/agent/fault"
	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
)

// resultFilter returns the text to use in place of a call's result. An error withholds the result.
type resultFilter func(ctx context.Context, call ToolCall, text string) (string, error)

// screenOutput passes the model's text through filter. Nothing of an answer is shown before it has passed.
func screenOutput(filter TextHook) ModelHook {
	return func(ctx context.Context, call ModelCall, next Generate) (llm.Message, error) {
		call.Quiet = true
		answer, err := next(ctx, call)
		if err != nil {
			return llm.Message{}, err
		}
		// The filter does not see the reasoning, so nobody else may.
		answer.Reasoning = ""
		if answer.Text == "" {
			return answer, nil
		}
		text, err := filter(ctx, call.Run, answer.Text)
		if err != nil {
			return llm.Message{Usage: answer.Usage}, refusedError{err}
		}
		if text != answer.Text {
			answer.Text = text
			answer = answer.Rewrite()
		}
		return answer, nil
	}
}

// screenResults passes the text of each call that ran through filter.
func screenResults(filter resultFilter) ToolHook {
	return func(ctx context.Context, call ToolCall, next Execute) tools.Result {
		result := next(ctx)
		if !call.Runs {
			return result
		}
		text, err := filter(ctx, call, result.Text)
		if err != nil {
			withheld := tools.Failure("The call ran, but its result is withheld: %v", err)
			withheld.Cause = fault.Describe(err).Cause
			return withheld
		}
		result.Text = text
		return result
	}
}
