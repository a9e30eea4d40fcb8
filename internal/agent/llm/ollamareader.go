package llm

import (
	"cmp"
	"io"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// ollamaReader puts one answer together from the lines of Ollama's stream. Each call comes whole.
type ollamaReader struct{ *answer }

func (ollamaAPI) events(stream io.Reader) eventStream { return linesAsEvents(stream) }

func (ollamaAPI) newReader(into *answer) reader { return ollamaReader{into} }

func (r ollamaReader) read(line gjson.Result) error {
	message := jsontext.Fields(line.Get("message"))
	r.addReasoning(message["thinking"].Str)
	r.addText(message["content"].Str)
	for _, call := range jsontext.Elements(message["tool_calls"]) {
		r.Calls = append(r.Calls, Call{
			ID:        cmp.Or(call.Get("id").Str, NewCallID()),
			Name:      call.Get("function.name").Str,
			Arguments: call.Get("function.arguments").Raw,
		})
	}
	if !line.Get("done").Bool() {
		return nil
	}
	r.complete = true
	r.Usage = Usage{Input: int(line.Get("prompt_eval_count").Int()), Output: int(line.Get("eval_count").Int())}
	return r.stop(line.Get("done_reason").Str)
}

// finish keeps no native form, since the text, the reasoning and the calls are all that Ollama wants back.
func (ollamaReader) finish() error { return nil }
