package link

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// inMemory is a server that needs no socket, so that it can have any origin and a fake clock.
type inMemory http.HandlerFunc

func (handle inMemory) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	handle(recorder, request)
	response := recorder.Result()
	response.Request = request
	return response, nil
}

// postMessage sends a message as a link would, and returns the body of the answer and how far the message got.
func postMessage(t *testing.T, through http.RoundTripper, address, method string) (string, delivery, error) {
	current := newAttempt(t.Context())
	defer current.cancel()
	body := strings.NewReader(`{"method":"` + method + `"}`)
	request, err := http.NewRequestWithContext(withAttempt(t.Context(), current), http.MethodPost, address, body)
	must(t, err)
	response, err := through.RoundTrip(request)
	if err != nil {
		return "", current.outcome(), err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), current.outcome(), err
}

func TestNothingIsSentBeforeTheServerAllows(t *testing.T) {
	tests := map[string]struct {
		method, retryAfter string
		status, refusals   int
		// wantSends holds the second at which each message arrives, for two requests in a row.
		wantSends []int
		wantFails bool
	}{
		"a short wait": {method: "tools/call", retryAfter: "2", status: 429, refusals: 2, wantSends: []int{0, 2, 4, 4}},
		"a busy list":  {method: "tools/list", retryAfter: "2", status: 503, refusals: 1, wantSends: []int{0, 2, 2}},
		"a long wait": {
			method: "ping", retryAfter: "60", status: 429, refusals: 1, wantSends: []int{0}, wantFails: true,
		},
		"a call": {
			method: "tools/call", retryAfter: "2", status: 503, refusals: 1, wantSends: []int{0, 2}, wantFails: true,
		},
		"endless refusals": {
			method: "ping", retryAfter: "0", status: 429, refusals: 99, wantSends: make([]int, 8), wantFails: true,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				var sends []int
				server := inMemory(func(w http.ResponseWriter, r *http.Request) {
					equal(t, readMessage(r).Get("method").Str, test.method)
					sends = append(sends, int(time.Since(start).Seconds()))
					if len(sends) <= test.refusals {
						w.Header().Set("Retry-After", test.retryAfter)
						http.Error(w, "slow down", test.status)
					}
				})
				waiter := retryWaiter{messages: &pause{}, journal: remoteOptions("").Journal, next: server}
				_, _, err := postMessage(t, waiter, "https://mcp.example/mcp", test.method)
				if test.wantFails {
					mustMention(t, err, "slow down", "not to be called again before")
				} else {
					must(t, err)
				}
				_, _, _ = postMessage(t, waiter, "https://mcp.example/mcp", test.method)
				equal(t, sends, test.wantSends)
			})
		})
	}
}
