package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	"patchbay/internal/agent/tools"
)

const (
	bytesPerToken = 4

	// resultsPercent is the share of the window that the results of one turn may take.
	resultsPercent = 40
	// Whatever is left of that share, the room for one result stays within these bounds.
	minResultBytes = 2000
	maxResultBytes = 25_000 * bytesPerToken
	// cutNoteBytes is set aside for the note that follows an excerpt.
	cutNoteBytes = 400
	// maxWholeBytes bounds what the thread keeps of a result that was cut for the model.
	maxWholeBytes = 16 << 20
	maxImages     = 20
)

// storeResult stores what a call returned. The model gets only the start of a long text, and can ask for the rest.
func (r *Run) storeResult(callID string, result tools.Result) error {
	text := r.mask(strings.ToValidUTF8(result.Text, "\ufffd"))
	if strings.TrimSpace(text) == "" {
		text = "(no output)"
	}
	if len(result.Images) > maxImages {
		text = fmt.Sprintf("[Only the first %d of %d images are shown.]\n%s", maxImages, len(result.Images), text)
	}
	if len(text) > maxWholeBytes {
		text = fmt.Sprintf("[Only the first %d MiB of %d bytes were kept.]\n%s", maxWholeBytes>>20, len(text), text)
	}
	message := &llm.Message{
		Role:   llm.ToolRole,
		CallID: callID,
		Text:   text,
		Failed: result.Failed,
		Images: result.Images[:min(len(result.Images), maxImages)],
	}
	step := threads.Step{Message: message, Loaded: result.Loaded}

	r.resultMu.Lock()
	defer r.resultMu.Unlock()
	room := r.roomForResult()
	if len(text) > room {
		kept := text[:min(len(text), maxWholeBytes)]
		step.Whole = strings.ToValidUTF8(kept, "")
		ending := ""
		if result.Failed {
			ending = endingOf(text, room/4)
		}
		message.Text = excerpt(step.Whole, callID, 0, room-cutNoteBytes-len(ending)) + ending
	}
	return r.store(step)
}

// endingOf returns the last bytes of a text, which is where a failed command says why it failed.
func endingOf(text string, bytes int) string {
	return "\n[It ends:]\n" + strings.ToValidUTF8(text[len(text)-bytes:], "")
}

// notifyOfCutResults tells the person if the model is about to get only the start of a result of its last calls.
func (r *Run) notifyOfCutResults() {
	for _, step := range slices.Backward(r.State.Steps) {
		if step.Message != nil && step.Message.Role != llm.ToolRole {
			return
		}
		if step.Whole != "" {
			r.notify("A tool's result is long, so the model got its start, and can ask for the rest.")
		}
	}
}

// roomForResult is how many bytes the next result may have.
// A turn's results must fit the window together, since no summary can part them from their calls.
func (r *Run) roomForResult() int {
	tokens := r.windowTokens * resultsPercent / 100
	for _, result := range r.State.Messages[r.lastAnswerIndex()+1:] {
		tokens -= result.Tokens()
	}
	return clamp(tokens*bytesPerToken, minResultBytes, maxResultBytes)
}

func clamp(value, lowest, highest int) int { return min(max(value, lowest), highest) }

// excerpt returns up to length bytes of a result, in whole characters. If more follows, a note says how to get it.
func excerpt(whole, callID string, offset, length int) string {
	start := clamp(offset, 0, len(whole))
	end := start + length
	if end >= len(whole) {
		return whole[start:]
	}
	for end > start && !utf8.RuneStart(whole[end]) {
		end--
	}
	note := fmt.Sprintf("\n[Cut at byte %d of %d. For more, call %s with id %q and offset %d.]",
		end, len(whole), tools.ReadResult, callID, end)
	return whole[start:end] + note
}

// readResultTool lets the model read on in any result that has been cut so far.
func (r *Run) readResultTool() tools.Tool {
	// The tool may run while other calls add steps, so it keeps the list as it is now.
	steps := r.State.Steps
	return tools.Tool{
		Tool: llm.Tool{
			Name:        tools.ReadResult,
			Description: "Read on in a tool result that was cut.",
			Schema: tools.Schema(
				tools.Parameter{Name: "id", Type: tools.String, Required: true},
				tools.Parameter{Name: "offset", Type: tools.Integer, Required: true},
			),
		},
		ReadOnly: true,
		Run:      func(_ context.Context, call tools.Call) tools.Result { return readResult(steps, call.Arguments) },
	}
}

func readResult(steps []threads.Step, arguments string) tools.Result {
	callID := gjson.Get(arguments, "id").Str
	offset := int(gjson.Get(arguments, "offset").Int())
	for _, step := range steps {
		if step.Whole != "" && step.Message.CallID == callID {
			return tools.Result{Text: excerpt(step.Whole, callID, offset, maxResultBytes-cutNoteBytes)}
		}
	}
	return tools.Failure("no result with the id %q was cut", callID)
}
