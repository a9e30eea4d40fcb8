package llm

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/tidwall/gjson"
)

// responsesReader puts one answer together from the events of the Responses API. It needs no pieces of a call or a
// signature, since each item comes whole at its end.
type responsesReader struct{ *answer }

func (responsesAPI) events(stream io.Reader) eventStream { return serverSentEvents(stream) }

func (responsesAPI) newReader(into *answer) reader { return responsesReader{into} }

func (r responsesReader) read(event gjson.Result) error {
	switch event.Get("type").Str {
	case "response.output_text.delta", "response.refusal.delta":
		r.addText(event.Get("delta").Str)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.addReasoning(event.Get("delta").Str)
	case "response.output_item.done":
		r.addItem(event.Get("item"))
	case "response.completed":
		r.end(event.Get("response.usage"))
	case "response.incomplete":
		r.end(event.Get("response.usage"))
		reason := event.Get("response.incomplete_details.reason").Str
		return r.stop(cmp.Or(reason, "max_output_tokens"))
	case "response.failed", "error":
		message := cmp.Or(event.Get("response.error.message").Str, event.Get("message").Str, event.Raw)
		return brokenStreamError{errors.New(message)}
	}
	return nil
}

func (r responsesReader) addItem(item gjson.Result) {
	r.Native = append(r.Native, item.Raw)
	if item.Get("type").Str == "function_call" {
		call := Call{ID: item.Get("call_id").Str, Name: item.Get("name").Str, Arguments: item.Get("arguments").Str}
		r.Calls = append(r.Calls, call)
	}
}

func (r responsesReader) end(usage gjson.Result) {
	r.complete = true
	r.Usage = Usage{
		Input:  int(usage.Get("input_tokens").Int()),
		Cached: int(usage.Get("input_tokens_details.cached_tokens").Int()),
		Output: int(usage.Get("output_tokens").Int()),
	}
}

func (r responsesReader) finish() error {
	// The API refuses to get back reasoning that has nothing after it.
	isOutput := func(item string) bool { return gjson.Get(item, "type").Str != "reasoning" }
	if !slices.ContainsFunc(r.Native, isOutput) {
		r.Native = nil
	}
	return nil
}
