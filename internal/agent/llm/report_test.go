package llm

import (
	"errors"
	"net"
	"net/url"
	"testing"

	"patchbay/internal/agent/fault"
	"patchbay/internal/text/redact"
)

func TestAReportHasNoneOfTheProvidersSentences(t *testing.T) {
	refusal := func(body string) error { return &statusError{status: 400, body: body} }
	dial := &net.OpError{Op: "dial", Net: "tcp", Err: errors.New("refused")}
	cases := []struct {
		name   string
		err    error
		cause  fault.Cause
		detail string
	}{
		{
			name:   "codes",
			err:    refusal(`{"error":{"message":"bad: swordfish","type":"invalid_request_error","code":"bad_value"}}`),
			cause:  fault.Model,
			detail: "HTTP 400 (invalid_request_error, bad_value)",
		},
		{
			name:   "codes that quote",
			err:    refusal(`{"error":{"type":"swordfish","code":"not a code"}}`),
			cause:  fault.Model,
			detail: "HTTP 400",
		},
		{name: "plain text", err: refusal("swordfish"), cause: fault.Model, detail: "HTTP 400"},
		{
			name:   "the network, without the query",
			err:    &url.Error{Op: "Post", URL: "http://model.test?key=swordfish", Err: dial},
			cause:  fault.Model,
			detail: "dial tcp: refused",
		},
		{
			name:   "in a stream",
			err:    brokenStreamError{errors.New("swordfish")},
			cause:  fault.Model,
			detail: "the answer broke off, or could not be read",
		},
		{
			name:   "too long",
			err:    brokenStreamError{errors.New("prompt is too long: swordfish")},
			cause:  fault.TooLong,
			detail: "the answer broke off, or could not be read",
		},
		{
			name:   "filtered",
			err:    filteredError{errors.New("swordfish")},
			cause:  fault.Refused,
			detail: "the provider's filter stopped the answer",
		},
	}
	m := &model{name: "p:m", to: endpoint{secrets: &redact.Redactor{}}}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			report := fault.Describe(m.failure(t.Context(), c.err, complaint{}, []byte(`{"text":"swordfish"}`)))
			callerCanMend := c.cause != fault.Model
			if report.Cause != c.cause || report.Detail != "p:m: "+c.detail || (report.Message != "") != callerCanMend {
				t.Errorf("got %+v", report)
			}
		})
	}
}
