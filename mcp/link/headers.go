package link

import (
	"context"
	"net/http"

	"patchbay/mcp/journal"
)

type pendingKey struct{}

// withPending names the place in the journal for the headers of the message that is sent with ctx.
func withPending(ctx context.Context, pending *journal.Pending) context.Context {
	return context.WithValue(ctx, pendingKey{}, pending)
}

// headerRecorder sits just above the socket, where a request has its credentials and cookies, and journals the headers.
type headerRecorder struct {
	next http.RoundTripper
}

func (r headerRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	pending, journaled := request.Context().Value(pendingKey{}).(*journal.Pending)
	current, tracked := attemptFrom(request.Context())
	// Once a message is accepted, later requests only resume its stream or answer a question.
	if !journaled || !tracked || current.outcome().accepted {
		return r.next.RoundTrip(request)
	}
	response, err := r.next.RoundTrip(request)
	if err != nil {
		pending.SetHeaders(request.Header, nil)
		return nil, err
	}
	pending.SetHeaders(request.Header, response.Header)
	return response, nil
}
