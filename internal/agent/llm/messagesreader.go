package llm

import (
	"cmp"
	"io"
	"strings"

	"patchbay/internal/text/jsontext"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// messagesReader puts one answer together from the events of the Messages API, one block at a time.
type messagesReader struct {
	*answer
	// block is the start of the current block. Its content and signature follow in pieces.
	block              gjson.Result
	content, signature strings.Builder
}

func (messagesAPI) events(stream io.Reader) eventStream { return serverSentEvents(stream) }

func (messagesAPI) newReader(into *answer) reader { return &messagesReader{answer: into} }

func (r *messagesReader) read(event gjson.Result) error {
	switch event.Get("type").Str {
	case "message_start":
		usage := event.Get("message.usage")
		uncached := usage.Get("input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int()
		r.Usage.Cached = int(usage.Get("cache_read_input_tokens").Int())
		r.Usage.Input = r.Usage.Cached + int(uncached)
	case "content_block_start":
		r.block = event.Get("content_block")
		r.content.Reset()
		r.signature.Reset()
	case "content_block_delta":
		delta := jsontext.Fields(event.Get("delta"))
		r.content.WriteString(delta["text"].Str + delta["thinking"].Str + delta["partial_json"].Str)
		r.signature.WriteString(delta["signature"].Str)
		r.addText(delta["text"].Str)
		r.addReasoning(delta["thinking"].Str)
	case "content_block_stop":
		return r.finishBlock()
	case "message_delta":
		r.Usage.Output = int(event.Get("usage.output_tokens").Int())
		return r.stop(event.Get("delta.stop_reason").Str)
	case "message_stop":
		r.complete = true
	}
	return nil
}

// finishBlock adds the current block to the answer's native form.
func (r *messagesReader) finishBlock() error {
	content := r.content.String()
	switch r.block.Get("type").Str {
	case "text":
		return r.addNative(textBlocks(content)...)
	case "thinking":
		signature := cmp.Or(r.signature.String(), r.block.Get("signature").Str)
		return r.addNative(thinkingBlock{Type: "thinking", Thinking: content, Signature: signature})
	case "tool_use":
		call := Call{
			ID:        r.block.Get("id").Str,
			Name:      r.block.Get("name").Str,
			Arguments: cmp.Or(content, r.block.Get("input").Raw),
		}
		r.Calls = append(r.Calls, call)
		native, _ := sjson.SetRaw(r.block.Raw, "input", call.Object()) // A constant path cannot fail.
		r.Native = append(r.Native, native)
	default:
		r.Native = append(r.Native, r.block.Raw)
	}
	return nil
}

func (*messagesReader) finish() error { return nil }
