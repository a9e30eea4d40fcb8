package llm

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
)

// maxEventBytes bounds one event. The last event of the Responses API repeats the whole answer.
const maxEventBytes = 32 << 20

// eventStream yields the events of one answer, and ends at the first error.
type eventStream = iter.Seq2[sse.Event, error]

// readEvents passes each event to the reader. Each event starts the silence timer anew.
func readEvents(events eventStream, into reader, silence *time.Timer) error {
	for event, err := range events {
		if err != nil {
			return brokenStreamError{err}
		}
		// A stream that is only kept alive still counts as silent.
		if event.Data == "" || event.Type == "ping" {
			continue
		}
		silence.Reset(silenceTimeout)
		// Reading on to the end lets the connection be used again.
		if strings.HasPrefix(event.Data, "[DONE]") {
			continue
		}
		if err := failureIn(event); err != nil {
			return brokenStreamError{err}
		}
		if err := into.read(gjson.Parse(event.Data)); err != nil {
			return err
		}
	}
	return nil
}

// serverSentEvents reads the framing that most APIs use.
func serverSentEvents(stream io.Reader) eventStream {
	return sse.Read(stream, &sse.ReadConfig{MaxEventSize: maxEventBytes})
}

// linesAsEvents reads a stream that has one JSON value on each line, in place of server-sent events.
func linesAsEvents(stream io.Reader) eventStream {
	return func(yield func(sse.Event, error) bool) {
		lines := bufio.NewScanner(stream)
		lines.Buffer(nil, maxEventBytes)
		for lines.Scan() {
			if !yield(sse.Event{Data: lines.Text()}, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(sse.Event{}, err)
		}
	}
}

// failureIn returns the error that an event reports in place of the rest of the answer.
func failureIn(event sse.Event) error {
	if !jsontext.Valid(event.Data) {
		return errors.New("it sent an event that is not JSON: " + redact.Shorten(event.Data, maxMessageShown))
	}
	failure := gjson.Get(event.Data, "error")
	if !failure.IsObject() && failure.Str == "" {
		if event.Type != "error" {
			return nil
		}
		failure = gjson.Parse(event.Data)
	}
	message := redact.Shorten(cmp.Or(failure.Get("message").Str, failure.String()), maxMessageShown)
	// The code may be all that says that the request was too long.
	if code := cmp.Or(failure.Get("code").String(), failure.Get("type").Str); code != "" {
		message += " (" + redact.Shorten(code, maxMessageShown) + ")"
	}
	return errors.New(message)
}
