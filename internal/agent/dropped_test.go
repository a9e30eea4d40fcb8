package agent

import (
	"strings"
	"testing"

	"patchbay/internal/agent/llm"
	"patchbay/internal/test/kit"
)

func TestAModelHearsOnceThatOllamaDroppedItsCall(t *testing.T) {
	answer := func(model string, tokens int, reasoning string) reply {
		return reply{message: llm.Message{Model: model, Reasoning: reasoning, Usage: llm.Usage{Output: tokens}}}
	}
	dropped := answer("ollama:small", 40, "")
	cases := map[string]struct {
		replies  []reply
		requests int
		answer   string
	}{
		"dropped":          {replies: []reply{dropped, says("Hello.")}, requests: 2, answer: "Hello."},
		"dropped twice":    {replies: []reply{dropped, dropped}, requests: 2},
		"nothing written":  {replies: []reply{answer("ollama:small", 1, "")}, requests: 1},
		"only reasoning":   {replies: []reply{answer("ollama:small", 40, "Hmm.")}, requests: 1},
		"another provider": {replies: []reply{answer("openai:large", 40, "")}, requests: 1},
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, test.replies...)
			outcome := h.mustRun(message(Manual, "Hi."))
			kit.Equal(t, outcome.Answer, test.answer)
			kit.Equal(t, len(h.model.requests), test.requests)

			sent := h.model.lastRequest().Messages
			kit.Equal(t, strings.Contains(sent[len(sent)-1].Text, "could not be read"), test.requests == 2)
		})
	}
}

func TestTheTokensOfADroppedCallAreCounted(t *testing.T) {
	dropped := reply{message: llm.Message{Model: "ollama:small", Usage: llm.Usage{Output: 40}}}
	second := reply{message: llm.Message{Text: "Hello.", Usage: llm.Usage{Output: 2}}}
	outcome := newHarness(t, dropped, second).mustRun(message(Manual, "Hi."))
	kit.Equal(t, outcome.Usage.Output, 42)
}

func TestTheNoteOfADroppedCallFitsTheWindowToo(t *testing.T) {
	h := newHarness(t, reply{message: llm.Message{Model: "ollama:small", Usage: llm.Usage{Output: 40}}})
	h.model.window = 2000
	h.mustRun(message(Manual, strings.Repeat("word ", 5000)))

	retry := h.model.lastRequest()
	kit.Contains(t, retry.Messages[len(retry.Messages)-1].Text, "could not be read")
	if retry.Tokens() > budgetFor(h.model) {
		t.Errorf("the request has %d tokens, and may have %d", retry.Tokens(), budgetFor(h.model))
	}
}
