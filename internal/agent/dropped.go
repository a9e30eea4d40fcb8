package agent

import (
	"slices"
	"strings"

	"patchbay/internal/agent/llm"
)

// minCallTokens is fewer than any call takes, and more than an answer that ends at once.
const minCallTokens = 8

// ollamaDroppedCall reports whether a model wrote something of which nothing arrived. Ollama drops a call that it
// cannot read, or that names no tool of the request, and so the model would never learn of its mistake.
func ollamaDroppedCall(request llm.Request, answer llm.Message) bool {
	wroteMuch := answer.Usage.Output >= minCallTokens && answer.Reasoning == ""
	return isFromOllama(answer) && isEmpty(answer) && wroteMuch && len(request.Tools) > 0
}

// fitWithNoteOfDroppedCall is fit for a request that asks the model to try again.
// The note is not stored, since it is not the person's.
func (r *Run) fitWithNoteOfDroppedCall(request llm.Request, budget int) llm.Request {
	room := budget - noteOfDroppedCall(request.Tools).Tokens()
	request = r.fit(request, max(room, minBudget))
	// The note names only the tools that have fitted.
	request.Messages = append(slices.Clip(request.Messages), noteOfDroppedCall(request.Tools))
	return request
}

func noteOfDroppedCall(offered []llm.Tool) llm.Message {
	var names []string
	for _, tool := range offered {
		names = append(names, tool.Name)
	}
	note := "Your tool call could not be read, or named no tool. Call one of these by its exact name, " +
		"or answer in words: " + strings.Join(names, ", ")
	return llm.Message{Role: llm.User, Text: note}
}

func isFromOllama(answer llm.Message) bool { return strings.HasPrefix(answer.Model, "ollama:") }

func isEmpty(answer llm.Message) bool {
	return strings.TrimSpace(answer.Text) == "" && len(answer.Calls) == 0 && !answer.CutShort
}
