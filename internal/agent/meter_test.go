package agent

import (
	"testing"

	"patchbay/internal/agent/llm"
	"patchbay/internal/test/kit"
)

func TestTokensSpent(t *testing.T) {
	const estimate = 100
	uncounted := llm.Message{Text: "Some words came."}
	begun := llm.Message{Text: uncounted.Text, Usage: llm.Usage{Input: 500}}
	estimated := estimate + uncounted.Tokens()
	for name, test := range map[string]struct {
		answer            llm.Message
		failed, cancelled bool
		want              int
	}{
		"the provider's count":     {answer: llm.Message{Usage: llm.Usage{Input: 30, Output: 4}}, want: 34},
		"a provider with no count": {answer: uncounted, want: estimated},
		"an outage":                {failed: true, want: 0},
		"an answer that broke off": {answer: uncounted, failed: true, want: estimated},
		"a part of a count":        {answer: begun, failed: true, want: 500},
		"cancelled at once":        {failed: true, cancelled: true, want: estimate + llm.Message{}.Tokens()},
	} {
		t.Run(name, func(t *testing.T) {
			kit.Equal(t, tokensSpent(estimate, test.answer, test.failed, test.cancelled), test.want)
		})
	}
}
