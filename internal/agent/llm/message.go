package llm

import (
	"crypto/rand"
	"slices"

	"patchbay/internal/text/jsontext"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// Role is who a message is from.
type Role string

// These are the roles that a message can have.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	ToolRole  Role = "tool"
)

// Call is a model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is JSON, unless the model got it wrong.
	Arguments string `json:"arguments"`
}

// NewCallID returns an id that every provider accepts.
func NewCallID() string { return "call_" + rand.Text() }

// Object returns the arguments as the JSON object that an API demands when a call is sent back to it.
// Anything else becomes an empty object, since the model has already been told of its mistake.
func (c Call) Object() string {
	if jsontext.Valid(c.Arguments) && gjson.Parse(c.Arguments).IsObject() {
		return c.Arguments
	}
	return "{}"
}

// Usage counts the tokens of one request. Input includes Cached.
type Usage struct {
	Input  int `json:"input"`
	Cached int `json:"cached,omitempty"`
	Output int `json:"output"`
}

// Plus adds two counts.
func (u Usage) Plus(other Usage) Usage {
	return Usage{Input: u.Input + other.Input, Cached: u.Cached + other.Cached, Output: u.Output + other.Output}
}

// Message is one turn of a conversation, in a form that is the same for all providers. It is a stored format.
type Message struct {
	// ID is what a caller over HTTP has named their message, or "". No model is shown it.
	ID   string `json:"id,omitempty"`
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Attached goes with a person's message, and is not their own words.
	Attached string  `json:"attached,omitempty"`
	Images   []Image `json:"images,omitempty"`

	Model     string `json:"model,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	Usage     Usage  `json:"usage,omitzero"`
	// Native is the answer as Model gave it, in JSON blocks. It goes back to that model alone.
	Native []string `json:"native,omitempty"`
	// Rewritten means that only the reasoning and the signatures in Native still count.
	Rewritten bool `json:"rewritten,omitempty"`
	CutShort  bool `json:"cutShort,omitempty"`
	// Omitted is what had to be left out of the request before Model gave this answer.
	Omitted []Omission `json:"omitted,omitempty"`

	CallID string `json:"callId,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// Rewrite drops the native form of an answer, except for its reasoning. It must follow any change to the
// answer's text or calls, or the model would get the original back.
func (m Message) Rewrite() Message {
	// An answer with many calls may be rewritten once for each of them.
	if m.Rewritten {
		return m
	}
	var reasoning []string
	for _, block := range m.Native {
		switch gjson.Get(block, "type").Str {
		case "thinking", "redacted_thinking", "reasoning":
			reasoning = append(reasoning, block)
		case "":
			// Chat Completions has no blocks, and keeps its reasoning in the message itself.
			withoutText, _ := sjson.Delete(block, "content") // A constant path cannot fail.
			reasoning = append(reasoning, withoutText)
		}
	}
	m.Native = reasoning
	m.Rewritten = true
	return m
}

// nativeFor returns the native blocks that the model must get back, and whether they are the whole message.
func (m Message) nativeFor(model string) (blocks []string, whole bool) {
	if m.Model != model {
		return nil, false
	}
	return m.Native, len(m.Native) > 0 && !m.Rewritten
}

// resultText marks a failure in words, for an API that has no flag for one.
func (m Message) resultText() string {
	if m.Failed {
		return "Error: " + m.Text
	}
	return m.Text
}

// Content returns a message's text together with what is attached to it.
func (m Message) Content() string {
	if m.Attached == "" {
		return m.Text
	}
	return m.Text + "\n\n" + m.Attached
}

const (
	bytesPerToken    = 4
	tokensPerImage   = 1500
	tokensPerMessage = 4
)

// Tokens estimates a message's size.
func (m Message) Tokens() int {
	size := len(m.Text) + len(m.Attached) + len(m.Reasoning)
	for _, call := range m.Calls {
		size += len(call.Name) + len(call.Arguments)
	}
	return size/bytesPerToken + len(m.Images)*tokensPerImage + tokensPerMessage
}

// inCallOrder returns a copy in which each answer's results are in the order of its calls. A thread stores
// results as they finish, but some models pair a result with its call by position, and never see the id.
func inCallOrder(messages []Message) []Message {
	messages = slices.Clone(messages)
	for at, message := range messages {
		if len(message.Calls) < 2 {
			continue
		}
		position := make(map[string]int, len(message.Calls))
		for i, call := range message.Calls {
			position[call.ID] = i
		}
		end := at + 1
		for end < len(messages) && messages[end].Role == ToolRole {
			end++
		}
		results := messages[at+1 : end]
		slices.SortFunc(results, func(a, b Message) int { return position[a.CallID] - position[b.CallID] })
	}
	return messages
}

// resultFollows reports whether the message after the one at index is a tool's result.
func resultFollows(messages []Message, index int) bool {
	return index+1 < len(messages) && messages[index+1].Role == ToolRole
}
