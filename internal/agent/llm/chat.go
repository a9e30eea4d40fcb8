package llm

import (
	"cmp"
	"context"
	"crypto/rand"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"patchbay/internal/jsontext"
)

// chatAPI is OpenAI's Chat Completions, which most other providers speak.
type chatAPI struct{ openAI }

func (api chatAPI) events(ctx context.Context, to endpoint, body string) iter.Seq2[gjson.Result, error] {
	return api.post(ctx, to, "chat/completions", body)
}

func (api chatAPI) body(m *model, request Request) string {
	var body jsontext.Object
	body.Set("model", jsontext.Quote(m.id))
	body.Set("stream", "true")
	body.Set("stream_options", `{"include_usage":true}`)
	// OpenRouter caches for Anthropic's models only when asked.
	if strings.HasPrefix(m.name, "openrouter:anthropic/") {
		body.Set("cache_control", `{"type":"ephemeral"}`)
	}
	var tools []string
	for _, tool := range request.Tools {
		tools = append(tools, `{"type":"function","function":{`+api.function(tool)+`}}`)
	}
	if tools != nil {
		body.Set("tools", array(tools))
	}
	messages := []string{`{"role":"system","content":` + jsontext.Quote(request.System) + `}`}
	var images []Image
	for i, message := range request.Messages {
		switch native, whole := message.replay(m.name); {
		case whole:
			messages = append(messages, native...)
		case message.Role == Assistant:
			messages = append(messages, api.respell(message, gjson.Parse(strings.Join(native, ""))))
		case message.Role == User:
			messages = append(messages, api.user(message.Content(), message.Images))
		default:
			messages = append(messages, `{"role":"tool","tool_call_id":`+jsontext.Quote(message.CallID)+`,"content":`+jsontext.Quote(message.resultText())+`}`)
			// A tool's message cannot hold an image, and nothing may come between the results of one turn.
			if images = append(images, message.Images...); images != nil && (i+1 == len(request.Messages) || request.Messages[i+1].Role != ToolRole) {
				messages, images = append(messages, api.user("These images are part of the tool results above.", images)), nil
			}
		}
	}
	body.Set("messages", array(messages))
	return body.String()
}

func (chatAPI) user(text string, images []Image) string {
	if images == nil {
		return `{"role":"user","content":` + jsontext.Quote(text) + `}`
	}
	parts := []string{`{"type":"text","text":` + jsontext.Quote(text) + `}`}
	for _, image := range images {
		parts = append(parts, `{"type":"image_url","image_url":{"url":`+image.dataURL()+`}}`)
	}
	return `{"role":"user","content":` + array(parts) + `}`
}

// respell spells an answer anew, with the reasoning and the signatures of its original, if it has one.
func (api chatAPI) respell(message Message, original gjson.Result) string {
	extras := map[int]string{}
	for i, call := range original.Get("tool_calls").Array() {
		extras[i] = call.Get("extra_content").Raw
	}
	spelled := api.assistant(message.Text, message.Calls, extras)
	for key, value := range jsontext.Members(original) {
		if strings.HasPrefix(key, "reasoning") {
			spelled.Set(key, value.Raw)
		}
	}
	return spelled.String()
}

// assistant spells an answer. extras holds Gemini's signature for each call that has one.
func (chatAPI) assistant(text string, calls []Call, extras map[int]string) *jsontext.Object {
	var message jsontext.Object
	message.Set("role", `"assistant"`)
	if text != "" || calls == nil {
		message.Set("content", jsontext.Quote(text))
	}
	var spelled []string
	for i, call := range calls {
		var object jsontext.Object
		object.Set("id", jsontext.Quote(call.ID))
		object.Set("type", `"function"`)
		object.Set("function", `{"name":`+jsontext.Quote(call.Name)+`,"arguments":`+jsontext.Quote(call.Object())+`}`)
		if extras[i] != "" {
			object.Set("extra_content", extras[i])
		}
		spelled = append(spelled, object.String())
	}
	if spelled != nil {
		message.Set("tool_calls", array(spelled))
	}
	return &message
}

// chatReader puts one answer together from its chunks.
type chatReader struct {
	*answer
	latest       map[int64]int // the call that each of the stream's indexes now stands for
	extras       map[int]string
	details      []string // OpenRouter's reasoning blocks
	reasoningKey string
}

func (chatAPI) reader(a *answer) func(gjson.Result) error {
	return (&chatReader{answer: a, latest: map[int64]int{}, extras: map[int]string{}}).read
}

func (r *chatReader) read(chunk gjson.Result) error {
	if usage := chunk.Get("usage"); usage.IsObject() {
		r.Usage = Usage{int(usage.Get("prompt_tokens").Int()), int(usage.Get("prompt_tokens_details.cached_tokens").Int()), int(usage.Get("completion_tokens").Int())}
	}
	choice := chunk.Get("choices.0")
	delta := jsontext.Fields(choice.Get("delta"))
	r.write(delta["content"].Str+delta["refusal"].Str, false)
	for _, key := range []string{"reasoning_content", "reasoning"} {
		if delta[key].Str != "" && cmp.Or(r.reasoningKey, key) == key {
			r.reasoningKey = key
			r.write(delta[key].Str, true)
		}
	}
	for _, detail := range jsontext.Elements(delta["reasoning_details"]) {
		r.addDetail(detail)
	}
	for _, piece := range jsontext.Elements(delta["tool_calls"]) {
		r.addToCall(piece)
	}
	if reason := choice.Get("finish_reason").Str; reason != "" {
		message := chatAPI{}.assistant(r.text.String(), r.Calls, r.extras)
		if r.details != nil {
			message.Set("reasoning_details", array(r.details))
		} else if r.reasoningKey != "" {
			message.Set(r.reasoningKey, jsontext.Quote(r.reasoning.String()))
		}
		r.complete, r.Native = true, []string{message.String()}
		return r.stop(reason)
	}
	return nil
}

func (r *chatReader) addToCall(piece gjson.Result) {
	index, id := piece.Get("index").Int(), piece.Get("id").Str
	at, begun := r.latest[index]
	// Some providers give every call the index 0, and tell them apart by id alone.
	if !begun || id != "" && id != r.Calls[at].ID {
		at, r.latest[index] = len(r.Calls), len(r.Calls)
		r.Calls = append(r.Calls, Call{ID: cmp.Or(id, NewCallID())})
	}
	r.Calls[at].Name = cmp.Or(r.Calls[at].Name, piece.Get("function.name").Str)
	if arguments := piece.Get("function.arguments"); arguments.Type != gjson.Null {
		r.Calls[at].Arguments += jsontext.Plain(arguments)
	}
	r.extras[at] = cmp.Or(r.extras[at], piece.Get("extra_content").Raw)
}

// addDetail joins the pieces of a text block, whose signature covers the whole.
func (r *chatReader) addDetail(piece gjson.Result) {
	last := len(r.details) - 1
	if last < 0 || piece.Get("type").Str != "reasoning.text" || !slices.Equal(identity(gjson.Parse(r.details[last])), identity(piece)) {
		r.details = append(r.details, piece.Raw)
		return
	}
	for _, key := range []string{"text", "signature"} {
		if more := piece.Get(key).Str; more != "" {
			r.details[last], _ = sjson.Set(r.details[last], key, gjson.Get(r.details[last], key).Str+more) // the path is a constant
		}
	}
}

func identity(detail gjson.Result) []string {
	return []string{detail.Get("type").Str, detail.Get("index").Raw}
}

// NewCallID is an id that every provider takes.
func NewCallID() string { return "call_" + rand.Text() }
