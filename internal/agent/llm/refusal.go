package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"

	"github.com/tidwall/gjson"
)

// maxMessageShown is how much of a provider's message an error shows.
const maxMessageShown = 600

// statusError is a refusal over HTTP.
type statusError struct {
	status int
	body   string
}

func (e *statusError) Error() string {
	body := gjson.Parse(e.body)
	message := cmp.Or(
		body.Get("error.message").Str,
		body.Get("message").Str,
		body.Get("0.error.message").Str,
		body.Get("error").Str,
		strings.TrimSpace(e.body),
	)
	// OpenRouter wraps the words of the provider behind it.
	if inner := body.Get("error.metadata.raw").Str; inner != "" {
		message += ": " + cmp.Or(gjson.Get(inner, "error.message").Str, inner)
	}
	text := fmt.Sprintf("HTTP %d: %s", e.status, redact.Shorten(message, maxMessageShown))
	return strings.TrimSuffix(text, ": ")
}

// complaint is what a provider holds against a request itself. Only a complaint may make a thread lose anything.
// It is empty for any other failure, such as a rate limit, a bad key or an outage, whatever words that uses.
type complaint struct {
	// words is the provider's message, without what it repeats of the request.
	words string
	// tool is the name of the tool that the provider points at, if any.
	tool     string
	tooLarge bool
	// overAllowance means that the account may never send a request of this size.
	overAllowance bool
}

func (c complaint) isAbout(subject topic) bool { return subject.isIn(c.words) }

// complaintIn reads the failure of a request that was sent as body.
func (m *model) complaintIn(err error, request Request, body []byte) complaint {
	refusal, refused := errors.AsType[*statusError](err)
	if !refused {
		return complaint{}
	}
	words := strings.Join(messagesIn(refusal.body), "\n")
	words = withoutQuotations(words, request, body)
	words = withoutNames(words, m.id, request.Tools)
	if topicAccountLimit.isIn(words) {
		// No wait helps a request that is larger than a whole minute's allowance.
		limit, counted := sizesIn(words)
		if refusal.status == http.StatusRequestEntityTooLarge && limit > 0 && counted > limit {
			return complaint{words: words, overAllowance: true}
		}
		return complaint{}
	}
	switch refusal.status {
	case http.StatusBadRequest:
		return complaint{words: words, tool: blamedTool(refusal.body, request.Tools)}
	case http.StatusRequestEntityTooLarge:
		return complaint{words: words, tooLarge: true}
	case http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		return complaint{words: words}
	case http.StatusNotFound, http.StatusInternalServerError:
		if topicWrongStatus.isIn(words) {
			return complaint{words: words}
		}
	}
	return complaint{}
}

// explain turns a failure into an error of a type that the agent can act on, or else adds the person's next step.
func (m *model) explain(ctx context.Context, err error, objection complaint) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	secrets := m.to.secrets
	refusal, refused := errors.AsType[*statusError](err)
	// An error inside a stream has no status to go by.
	streamSaysTooLong := !refused && topicTooLong.isIn(err.Error()) && !topicAccountLimit.isIn(err.Error())
	if streamSaysTooLong {
		return m.tooLong(err, err.Error())
	}
	if objection.isAbout(topicTooLong) || objection.tooLarge || objection.overAllowance {
		return m.tooLong(err, objection.words)
	}
	if objection.tool != "" {
		return &RefusedToolError{Name: objection.tool, Reason: secrets.String(err.Error())}
	}
	advice := ""
	if refused {
		advice = m.adviceFor(refusal)
	} else if isLocalServerDown(err) {
		advice = ". Start the model's server, or check its base URL"
	}
	return secrets.Error(fmt.Errorf("%s failed: %w%s", m.name, err, advice))
}

// adviceFor returns a sentence to append to a refusal, or "".
func (m *model) adviceFor(refusal *statusError) string {
	switch refusal.status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		for name := range jsontext.Members(gjson.Parse(m.fields)) {
			if strings.Contains(refusal.Error(), name) {
				return ". Check this model's params in config.toml"
			}
		}
	case http.StatusPaymentRequired:
		if m.quirks.reservesOutput {
			return ". A lower max_tokens in this model's params in config.toml needs less credit"
		}
	case http.StatusUnauthorized:
		return ". Check " + m.to.keySetting()
	case http.StatusNotFound:
		return ". Check the model's name and the base URL"
	}
	return ""
}
