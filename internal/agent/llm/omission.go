package llm

import (
	"errors"
	"net/http"
	"regexp"

	"github.com/tidwall/gjson"
)

// Omission is a part of a request that a provider has refused, and that the request can do without.
// No provider says beforehand which of these a model takes.
type Omission string

// The omissions.
const (
	// OldReasoning is signed for a prompt, and tools that come and go change the prompt.
	OldReasoning Omission = "reasoning"
	// ReasoningRequest asks for reasoning, which some of OpenAI's models do not have.
	ReasoningRequest Omission = "reasoning-request"
	// SchemaBounds are patterns and lengths, not all of which llama.cpp can turn into a grammar.
	SchemaBounds Omission = "schema-bounds"
	// Images may be too large or too many, or the model may read only text.
	Images Omission = "images"
)

// omissionFor names the part that a refusal is about, or is "".
func omissionFor(err error) Omission {
	refusal, refused := errors.AsType[*statusError](err)
	says := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(refusal.Error()) }
	switch {
	case !refused:
	case says(`encrypted content is not supported`):
		return ReasoningRequest
	case says(`invalid.*signature|encrypted content`):
		return OldReasoning
	case says(`schema conversion failed|failed to parse grammar`):
		return SchemaBounds
	case says(`image|multimodal|\bvision`) || refusal.status == http.StatusRequestEntityTooLarge:
		return Images
	}
	return ""
}

// omitAsBefore leaves out what the model's earlier answers did without, which spares a refusal and keeps the prefix stable.
func (r *Request) omitAsBefore(model string) {
	for at, message := range r.Messages {
		for _, part := range message.Omitted {
			if message.Model == model {
				r.omit(part, at)
			}
		}
	}
}

// omit takes a part out of the request, and out of its first messages. It changes their slices in place.
func (r *Request) omit(part Omission, messages int) {
	switch part {
	case ReasoningRequest:
		r.unreasoning = true
	case SchemaBounds:
		for i, tool := range r.Tools {
			r.Tools[i].Schema = withoutBounds(gjson.Parse(tool.Schema))
		}
	case OldReasoning:
		for i := range messages {
			r.Messages[i].Native = nil
		}
	case Images:
		for i, message := range r.Messages[:messages] {
			if len(message.Images) > 0 {
				r.Messages[i].Images, r.Messages[i].Text = nil, message.Text+"\n[The images here were left out, since your provider refused a request with them.]"
			}
		}
	}
}
