package chat

import (
	"strings"

	"patchbay/internal/text/redact"
	"patchbay/ui"
)

const (
	maxReasoningRows = 3
	// maxReasoningBytes bounds the cost of a token, however long the model thinks.
	maxReasoningBytes = 4 << 10
)

// extendReasoning adds a piece to the end of the model's reasoning, and now and then drops the older half.
func extendReasoning(reasoning, piece string, secrets *redact.Redactor) string {
	reasoning += piece
	if len(reasoning) <= maxReasoningBytes {
		return reasoning
	}
	// Secrets are masked before the cut, since half of one would not be recognised later.
	masked := secrets.String(reasoning)
	return strings.ToValidUTF8(masked[max(len(masked)-maxReasoningBytes/2, 0):], "")
}

// layOutReasoning returns the last rows of the reasoning, as one paragraph.
func layOutReasoning(reasoning string, secrets *redact.Redactor, width int) []ui.Line {
	words := strings.Fields(secrets.Head(reasoning))
	if len(words) == 0 {
		return nil
	}
	rows := ui.Line{ui.Faint(strings.Join(words, " "))}.Wrap(min(width, maxTextWidth)-ui.Margin-1, 0)
	return ui.Indent(rows[max(len(rows)-maxReasoningRows, 0):], ui.Margin)
}
