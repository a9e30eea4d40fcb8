package llm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"patchbay/internal/text/jsontext"
)

const (
	// maxStreamRetries is how often a request is repeated after its stream broke.
	maxStreamRetries = 2
	// firstRetryDelay doubles with each retry.
	firstRetryDelay = 500 * time.Millisecond
	// silenceTimeout is long, since a model may reason for minutes before its first word.
	silenceTimeout = 10 * time.Minute
)

// model is the Model of every provider.
type model struct {
	api api
	to  endpoint
	// name is provider:id.
	name, id string
	// window is an assumption, unless windowIsSet says that the person has set it.
	window      int
	windowIsSet bool
	// windows is nil for a model that does not learn its window.
	windows *Windows
	// cachesOnRequest means that the provider caches this model's prompts only when it is asked to.
	cachesOnRequest bool
	quirks          quirks
	// fields is a JSON object of what the person's params add to each request.
	fields string
	// unapplied says which of the settings for this model have no effect.
	unapplied []string
}

func (m *model) Name() string { return m.name }

// Generate sends the request. For as long as the provider refuses a part that can be left out, it sends the request
// again without that part.
func (m *model) Generate(ctx context.Context, request Request, stream func(Delta)) (Message, error) {
	request, err := m.prepare(request)
	if err != nil {
		return Message{}, err
	}
	body, err := m.body(request)
	if err != nil {
		return Message{}, fmt.Errorf("cannot encode the request for %s: %w", m.name, err)
	}
	var omitted []Omission
	for {
		message, err := m.send(ctx, body, stream)
		objection := m.complaintIn(err, request, body)
		omission := m.omissionFor(objection)
		if request.Loaded != nil && m.refusesDeferral(err, objection) {
			omission = DeferredTools
		}
		if omission != "" {
			request.omit(omission, len(request.Messages))
			smaller, encodeErr := m.body(request)
			if encodeErr == nil && !bytes.Equal(smaller, body) {
				body = smaller
				omitted = append(omitted, omission)
				continue
			}
		}
		message.Omitted = omitted
		return message, m.failure(ctx, err, objection, body)
	}
}

// body encodes a request, with the person's params laid over it.
func (m *model) body(request Request) ([]byte, error) {
	body, err := m.api.body(m, request)
	if err != nil {
		return nil, err
	}
	for name, value := range jsontext.Members(gjson.Parse(m.fields)) {
		body, err = sjson.SetRawBytes(body, gjson.Escape(name), []byte(value.Raw))
		if err != nil {
			return nil, err
		}
	}
	return body, nil
}

// prepare returns a copy of the request that suits this model, and whose slices may be changed.
func (m *model) prepare(request Request) (Request, error) {
	request.Messages = inCallOrder(request.Messages)
	if m.quirks.shortCallIDs {
		shortenCallIDs(request.Messages)
	}
	request.Tools = slices.Clone(request.Tools)
	for i, tool := range request.Tools {
		adapted, err := m.api.adapt(tool)
		if err != nil {
			return Request{}, &RefusedToolError{Name: tool.Name, Reason: err.Error()}
		}
		request.Tools[i] = adapted
	}
	request.omitAsBefore(m.name)
	return request, nil
}

// send gets the answer to a body, and tries again when its stream breaks.
func (m *model) send(ctx context.Context, body []byte, stream func(Delta)) (Message, error) {
	for retries := 0; ; retries++ {
		message, err := m.sendOnce(ctx, body, stream)
		_, broken := errors.AsType[brokenStreamError](err)
		// Once the person has seen part of an answer, another answer would not continue it.
		partlyShown := message.Text != "" || message.Reasoning != ""
		if !broken || partlyShown || retries == maxStreamRetries {
			return message, err
		}
		select {
		case <-ctx.Done():
			return message, context.Cause(ctx)
		case <-time.After(firstRetryDelay << retries):
		}
	}
}

func (m *model) sendOnce(ctx context.Context, body []byte, stream func(Delta)) (Message, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(silenceTimeout, func() { cancel(fmt.Errorf("it sent nothing for %s", silenceTimeout)) })
	defer silence.Stop()

	reply := &answer{Message: Message{Role: Assistant, Model: m.name}, stream: stream}
	assembler := m.api.newReader(reply)
	incoming, err := post(ctx, m.api, m.to, body)
	if err == nil {
		defer incoming.Close()
		err = readEvents(m.api.events(incoming), assembler, silence)
	}
	if err == nil && !reply.complete {
		err = brokenStreamError{errors.New("the answer stopped before its end")}
	}
	reply.Text = reply.text.String()
	reply.Reasoning = reply.reasoning.String()
	if err != nil {
		if cause := context.Cause(ctx); cause != nil {
			return reply.fragment(), cause
		}
		return reply.fragment(), err
	}
	if err := assembler.finish(); err != nil {
		return reply.fragment(), err
	}
	for i, call := range reply.Calls {
		reply.Calls[i].Arguments = cmp.Or(strings.TrimSpace(call.Arguments), "{}")
	}
	return reply.Message, nil
}
