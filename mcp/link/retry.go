package link

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/internal/sys/network"
	"patchbay/mcp/journal"
)

const (
	// maxRetryWait is how long in all a request waits at a server's wish. If more is asked, it fails at once.
	maxRetryWait  = 10 * time.Second
	maxRetrySends = 4
)

// retryWaiter honours Retry-After. A wait holds back all of a server's messages, and not only the one that met it.
type retryWaiter struct {
	messages *pause
	// notices is the wait of the stream of notices, which a server may limit by itself.
	notices *pause
	journal *journal.Journal
	next    http.RoundTripper
}

func (w retryWaiter) RoundTrip(request *http.Request) (*http.Response, error) {
	_, tracked := attemptFrom(request.Context())
	switch {
	case tracked:
		return w.sendMessage(request)
	case request.Method == http.MethodGet:
		return w.openNotices(request)
	}
	return w.next.RoundTrip(request)
}

func (w retryWaiter) sendMessage(request *http.Request) (*http.Response, error) {
	deadline := time.Now().Add(maxRetryWait)
	for sends := 1; ; sends++ {
		if asked := w.messages.cause(); asked.RetryAt.After(deadline) {
			return nil, &asked
		}
		if err := wait(request.Context(), w.messages.remaining()); err != nil {
			return nil, err
		}
		response, err := w.next.RoundTrip(copyFor(request, request.URL))
		if err != nil {
			return nil, err
		}
		refusal, asksToWait := readPause(response)
		if !asksToWait {
			return response, nil
		}
		_ = response.Body.Close()
		w.messages.extend(refusal)
		w.journal.Print(journal.Patchbay, refusal.Error())
		// A 503 may come from a proxy that had passed the call on.
		mayHaveRun := refusal.Status == http.StatusServiceUnavailable && isToolCall(request)
		if mayHaveRun || sends == maxRetrySends {
			return nil, &refusal
		}
	}
}

// openNotices waits for as long as it is asked to, since nobody waits for it. mcp-go tries again by itself.
func (w retryWaiter) openNotices(request *http.Request) (*http.Response, error) {
	if err := wait(request.Context(), max(w.notices.remaining(), w.messages.remaining())); err != nil {
		return nil, err
	}
	response, err := w.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if refusal, asksToWait := readPause(response); asksToWait {
		w.notices.extend(refusal)
	}
	return response, nil
}

func readPause(response *http.Response) (HTTPError, bool) {
	delay, asksToWait := network.RetryAfter(response)
	if !asksToWait {
		return HTTPError{}, false
	}
	body := quotable(peekBody(response))
	return HTTPError{Status: response.StatusCode, Body: body, RetryAt: time.Now().Add(delay)}, true
}

func wait(ctx context.Context, delay time.Duration) error {
	if delay == 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(delay):
		return nil
	}
}

// isToolCall reports whether a request carries the one message that must not run twice.
func isToolCall(request *http.Request) bool {
	if request.GetBody == nil {
		return false
	}
	// mcp-go's bodies are in memory, so reading one cannot fail.
	body, _ := request.GetBody()
	message, _ := io.ReadAll(body)
	return mcpgo.MCPMethod(gjson.GetBytes(message, "method").Str) == mcpgo.MethodToolsCall
}

// describeRetry gives a time of day, since the text may stay on a screen.
func describeRetry(at time.Time) string {
	return fmt.Sprintf("The server asks not to be called again before %s", at.Format(time.TimeOnly))
}
