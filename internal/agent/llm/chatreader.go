package llm

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"patchbay/internal/text/jsontext"
)

// Providers stream their reasoning in one of these fields, and some in both.
const (
	reasoningContentField = "reasoning_content"
	reasoningField        = "reasoning"
)

// chatReader puts one answer together from the chunks of Chat Completions.
type chatReader struct {
	*answer
	calls []*growingCall
	// latest holds the call that each of the stream's indexes now stands for.
	latest  map[int64]*growingCall
	details []*growingDetail
	// reasoningKey is the field in which reasoning first came. The other field would only repeat it.
	reasoningKey string
}

// growingCall is a call whose pieces are still arriving.
type growingCall struct {
	id, name  string
	arguments strings.Builder
	// extra is Gemini's signature, as JSON.
	extra string
}

// growingDetail is one of OpenRouter's reasoning blocks, whose pieces are still arriving.
type growingDetail struct {
	// first is its first piece, as JSON.
	first           string
	kind, index     string
	text, signature strings.Builder
}

func (chatAPI) events(stream io.Reader) eventStream { return serverSentEvents(stream) }

func (chatAPI) newReader(into *answer) reader {
	return &chatReader{answer: into, latest: map[int64]*growingCall{}}
}

func (r *chatReader) read(chunk gjson.Result) error {
	if usage := chunk.Get("usage"); usage.IsObject() {
		r.Usage = Usage{
			Input:  int(usage.Get("prompt_tokens").Int()),
			Cached: int(usage.Get("prompt_tokens_details.cached_tokens").Int()),
			Output: int(usage.Get("completion_tokens").Int()),
		}
	}
	choice := chunk.Get("choices.0")
	delta := jsontext.Fields(choice.Get("delta"))
	r.addText(delta["content"].Str + delta["refusal"].Str)
	if delta["content"].IsArray() {
		r.addBlocks(delta["content"])
	}
	for _, key := range []string{reasoningContentField, reasoningField} {
		if delta[key].Str != "" && (r.reasoningKey == "" || r.reasoningKey == key) {
			r.reasoningKey = key
			r.addReasoning(delta[key].Str)
		}
	}
	for _, detail := range jsontext.Elements(delta["reasoning_details"]) {
		r.addToDetail(detail)
	}
	for _, piece := range jsontext.Elements(delta["tool_calls"]) {
		r.addToCall(piece)
	}
	if reason := choice.Get("finish_reason").Str; reason != "" {
		r.complete = true
		return r.stop(reason)
	}
	return nil
}

// addBlocks reads content that is a list, which is how Mistral's reasoning models answer.
func (r *chatReader) addBlocks(content gjson.Result) {
	for _, block := range jsontext.Elements(content) {
		r.addText(block.Get("text").Str)
		for _, thought := range jsontext.Elements(block.Get("thinking")) {
			r.addReasoning(thought.Get("text").Str)
		}
	}
}

func (r *chatReader) addToCall(piece gjson.Result) {
	index := piece.Get("index").Int()
	id := piece.Get("id").Str
	call := r.latest[index]
	// Some providers give every call the index 0, and tell them apart by id alone.
	if call == nil || (id != "" && id != call.id) {
		call = &growingCall{id: cmp.Or(id, NewCallID())}
		r.calls = append(r.calls, call)
		r.latest[index] = call
	}
	call.name = cmp.Or(call.name, piece.Get("function.name").Str)
	call.extra = cmp.Or(call.extra, piece.Get("extra_content").Raw)
	if arguments := piece.Get("function.arguments"); arguments.Type != gjson.Null {
		call.arguments.WriteString(jsontext.Plain(arguments))
	}
}

// addToDetail joins the pieces of a text block, whose signature covers the whole.
func (r *chatReader) addToDetail(piece gjson.Result) {
	kind := piece.Get("type").Str
	index := piece.Get("index").Raw
	last := len(r.details) - 1
	continues := last >= 0 && kind == "reasoning.text" && r.details[last].kind == kind && r.details[last].index == index
	if !continues {
		r.details = append(r.details, &growingDetail{first: piece.Raw, kind: kind, index: index})
	}
	detail := r.details[len(r.details)-1]
	detail.text.WriteString(piece.Get("text").Str)
	detail.signature.WriteString(piece.Get("signature").Str)
}

func (d *growingDetail) whole() string {
	block := d.first
	if d.text.Len() > 0 {
		block, _ = sjson.Set(block, "text", d.text.String()) // A constant path cannot fail.
	}
	if d.signature.Len() > 0 {
		block, _ = sjson.Set(block, "signature", d.signature.String()) // A constant path cannot fail.
	}
	return block
}

func (r *chatReader) finish() error {
	for _, call := range r.calls {
		r.Calls = append(r.Calls, Call{ID: call.id, Name: call.name, Arguments: call.arguments.String()})
	}
	native := newChatAnswer(r.Text, r.Calls)
	for i, call := range r.calls {
		native.ToolCalls[i].ExtraContent = json.RawMessage(call.extra)
	}
	switch {
	case r.details != nil:
		details, err := r.encodeDetails()
		if err != nil {
			return err
		}
		native.ReasoningDetails = details
	case r.reasoningKey == reasoningContentField:
		native.ReasoningContent = r.Reasoning
	case r.reasoningKey == reasoningField:
		native.Reasoning = r.Reasoning
	}
	return r.addNative(native)
}

func (r *chatReader) encodeDetails() ([]byte, error) {
	blocks := make([]string, len(r.details))
	for i, detail := range r.details {
		blocks[i] = detail.whole()
	}
	return encode(nativeParts(blocks))
}
