package llm_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	"patchbay/internal/agent/llm"
	"patchbay/internal/settings"
	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
)

func TestWhichRefusalsAreTriedAgain(t *testing.T) {
	t.Parallel()
	const atOnce = "Retry-After-Ms"
	cases := map[string]struct {
		status   int
		headers  map[string]string
		requests int32
	}{
		"a rate limit":  {status: 429, headers: map[string]string{"Retry-After": "0"}, requests: 5},
		"an overload":   {status: 529, headers: map[string]string{atOnce: "1"}, requests: 5},
		"a bad key":     {status: 401, headers: map[string]string{atOnce: "1"}, requests: 1},
		"a redirect":    {status: 307, headers: map[string]string{"Location": "/elsewhere"}, requests: 1},
		"an hour's ban": {status: 429, headers: map[string]string{"Retry-After": "3600"}, requests: 1},
		"a vast ban":    {status: 429, headers: map[string]string{"Retry-After": "9999999999"}, requests: 1},
		"told not to":   {status: 500, headers: map[string]string{"X-Should-Retry": "false"}, requests: 1},
		"told to":       {status: 403, headers: map[string]string{"X-Should-Retry": "true", atOnce: "1"}, requests: 5},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			model := open(t, "local:m", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				for name, value := range c.headers {
					w.Header().Set(name, value)
				}
				http.Error(w, "not now", c.status)
			}))
			_, err := model.Generate(Context(t), question(), func(llm.Delta) {})
			Fails(t, err, "not now")
			Equal(t, requests.Load(), c.requests)
		})
	}
}

func TestWhatAStreamMayHoldBesidesTheAnswer(t *testing.T) {
	t.Parallel()
	const (
		start = `data: {"choices":[{"delta":{"content":"Hello"}}]}` + "\r\n\r\n"
		end   = `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
	)
	cases := map[string]struct{ event, problem string }{
		"a comment":      {event: ": still here"},
		"a ping":         {event: "event: ping\ndata: alive"},
		"no error":       {event: `data: {"error":null}`},
		"an error":       {event: `data: {"error":{"message":"Busy","type":"full"}}`, problem: "Busy (full)"},
		"an error as is": {event: `data: {"error":"out of memory"}`, problem: "out of memory"},
		"an error event": {event: "event: error\ndata: " + `{"message":"Gone","code":502}`, problem: "Gone (502)"},
		"a web page":     {event: "data: <html>", problem: "not JSON: <html>"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			model := open(t, "local:m", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, start+c.event+"\n\n"+end)
			}))
			answer, err := model.Generate(Context(t), question(), func(llm.Delta) {})
			Equal(t, answer.Text, "Hello")
			if c.problem == "" {
				Must(t, err)
			} else {
				Fails(t, err, c.problem)
			}
		})
	}
}

func TestAnthropicIsToldWhichVersionOfItsAPIIsSpoken(t *testing.T) {
	t.Parallel()
	model := open(t, "anthropic:m", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.Method+" "+r.URL.Path+" "+r.Header.Get("Anthropic-Version"), http.StatusForbidden)
	}))
	_, err := model.Generate(Context(t), question(), func(llm.Delta) {})
	Fails(t, err, "POST /v1/messages 2023-06-01")
}

// closedPort fails each request as a port on this machine does when nothing listens there.
type closedPort struct{ requests atomic.Int32 }

func (p *closedPort) RoundTrip(*http.Request) (*http.Response, error) {
	p.requests.Add(1)
	address := &net.TCPAddr{IP: net.IPv6loopback}
	return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: address, Err: errors.New("connection refused")}
}

func TestALocalServerThatIsDownIsReportedAtOnce(t *testing.T) {
	port := &closedPort{}
	current := settingsWith("local", settings.Provider{BaseURL: "http://models.invalid"}, nil)
	current.Transport = port
	model, err := llm.Open(current, &redact.Redactor{}, "local:m")
	Must(t, err)

	_, err = model.Generate(Context(t), question(), nil)
	Fails(t, err, "Start the model's server")
	Equal(t, port.requests.Load(), 1)
}
