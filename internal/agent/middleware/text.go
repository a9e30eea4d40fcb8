package middleware

import (
	"context"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
)

// screenOutput passes the model's text through change. Nothing of an answer is shown before it has passed.
func screenOutput(change func(context.Context, Run, string) (string, error)) func(context.Context, ModelCall, Generate) (llm.Message, error) {
	return func(ctx context.Context, call ModelCall, next Generate) (llm.Message, error) {
		call.Quiet = true
		answer, err := next(ctx, call)
		if err != nil {
			return llm.Message{}, err
		}
		if answer.Reasoning = ""; answer.Text == "" {
			return answer, nil
		}
		text, err := change(ctx, call.Run, answer.Text)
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

// screenResults passes the text of each call that ran through change.
func screenResults(change func(context.Context, ToolCall, string) (string, error)) func(context.Context, ToolCall, func(context.Context) tools.Result) tools.Result {
	return func(ctx context.Context, call ToolCall, next func(context.Context) tools.Result) tools.Result {
		result := next(ctx)
		if !call.Runs {
			return result
		}
		var err error
		if result.Text, err = change(ctx, call, result.Text); err != nil {
			return tools.Failure("The call ran, but its result is withheld: %v", err)
		}
		return result
	}
}
