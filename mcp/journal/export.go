package journal

import (
	"bytes"
	"encoding/json"
	"time"

	"patchbay/internal/text/jsontext"
)

const millisecondsPerSecond = 1000

// JSONLines returns the view with an item on each line, and its secrets masked.
func (v View[T]) JSONLines() []byte {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for i := range v.Len {
		// Lines and exchanges always encode.
		_ = encoder.Encode(v.At(i))
	}
	return lines.Bytes()
}

type exportedExchange struct {
	Time       time.Time       `json:"time"`
	Incoming   bool            `json:"incoming"`
	Caller     string          `json:"caller,omitempty"`
	ID         json.RawMessage `json:"id,omitempty"`
	Method     string          `json:"method"`
	Params     json.RawMessage `json:"params,omitempty"`
	Reply      json.RawMessage `json:"reply,omitempty"`
	Failure    string          `json:"failure,omitempty"`
	Declined   bool            `json:"declined,omitempty"`
	HTTPStatus int             `json:"httpStatus,omitempty"`
	Bytes      int             `json:"bytes"`
	ReplyBytes int             `json:"replyBytes,omitempty"`
	LatencyMS  float64         `json:"latencyMs,omitempty"`
	IsError    bool            `json:"isError,omitempty"`

	RequestHeaders  []Header `json:"requestHeaders,omitempty"`
	ResponseHeaders []Header `json:"responseHeaders,omitempty"`
}

// MarshalJSON embeds each frame as JSON, or as a string if it was cut short.
func (e Exchange) MarshalJSON() ([]byte, error) {
	return json.Marshal(exportedExchange{
		Time:       e.Time,
		Incoming:   e.Incoming,
		Caller:     e.Caller,
		ID:         jsontext.Embed(e.ID),
		Method:     e.Method,
		Params:     jsontext.Embed(e.Params),
		Reply:      jsontext.Embed(e.Body),
		Failure:    e.Failure,
		Declined:   e.Declined,
		HTTPStatus: e.HTTPStatus,
		Bytes:      e.Size,
		ReplyBytes: e.ReplySize,
		LatencyMS:  e.Latency.Seconds() * millisecondsPerSecond,
		IsError:    e.IsError,

		RequestHeaders:  e.RequestHeaders(),
		ResponseHeaders: e.ResponseHeaders(),
	})
}
