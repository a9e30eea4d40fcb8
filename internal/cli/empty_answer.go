package cli

import (
	"errors"
	"slices"
	"strings"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/tools"
)

// checkAnswer fails if the model gave no answer, unless its calls did the work and only the closing words are missing.
func checkAnswer(answer string, messages []llm.Message) error {
	if strings.TrimSpace(answer) != "" || lastCallsWorked(messages) {
		return nil
	}
	return errors.New("the model gave no answer")
}

// lastCallsWorked looks at the model's last calls since the person spoke. A model that falls silent after a failure,
// or after it has only searched for tools, has not finished.
func lastCallsWorked(messages []llm.Message) bool {
	isWork := func(call llm.Call) bool { return call.Name != tools.Search }
	for _, message := range slices.Backward(messages) {
		if message.Role == llm.User || message.Failed {
			return false
		}
		if len(message.Calls) > 0 {
			return slices.ContainsFunc(message.Calls, isWork)
		}
	}
	return false
}
