package link

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"patchbay/internal/sys/network"
)

const (
	// deleteTimeout bounds the DELETE that ends a session, and answerTimeout the POST of an answer to a question.
	deleteTimeout = time.Second
	answerTimeout = 30 * time.Second
	// These bound the delay before mcp-go opens the stream of notices again.
	minStreamDelay = time.Second
	maxStreamDelay = time.Minute
	// noTimeout keeps mcp-go's limits from coming before those that callers set.
	noTimeout = 365 * 24 * time.Hour
)

// openRemote makes the transport for a remote server.
func (l *Link) openRemote() error {
	l.httpClient = &http.Client{Transport: l.newRoundTripper()}
	remote, err := l.newRemoteTransport()
	if err != nil {
		return err
	}
	l.transport = remote
	return nil
}

// newRoundTripper stacks the steps that each HTTP request takes, from the socket up.
func (l *Link) newRoundTripper() roundTripper {
	state := l.httpState()
	settings := state.network()
	sockets := &network.Transport{Config: func() network.Config { return settings }, Dial: l.health.dial}
	l.release = func() {
		sockets.CloseIdleConnections()
		// After a failed handshake, a cookie must not keep sending each attempt to the same dead node.
		if l.Info.Protocol == "" {
			state.dropCookies()
		}
	}

	var next http.RoundTripper = headerRecorder{next: sockets}
	next = cookieCarrier{store: state.cookiesFor(l.opts.Launch), next: next}
	next = deliveryRecorder{next: next, sse: l.usesSSE()}
	next = l.opts.Authorize(next)
	next = retryWaiter{messages: &state.pause, notices: &pause{}, journal: l.opts.Journal, next: next}
	next = &redirectFollower{next: next}
	return roundTripper{link: l, next: &endpointFinder{next: next}}
}

func (l *Link) newRemoteTransport() (transport.Interface, error) {
	if l.usesSSE() {
		return transport.NewSSE(l.opts.Launch.URL,
			transport.WithHTTPClient(l.httpClient),
			transport.WithMaxMessageBytes(MaxMessageBytes),
			transport.WithEndpointTimeout(noTimeout),
			transport.WithResponseTimeout(noTimeout))
	}
	return transport.NewStreamableHTTP(l.opts.Launch.URL,
		transport.WithHTTPBasicClient(l.httpClient),
		transport.WithHTTPMaxMessageBytes(MaxMessageBytes),
		transport.WithContinuousListening(),
		transport.WithContinuousListeningBackoff(minStreamDelay, maxStreamDelay))
}

// roundTripper gives every request, the closing DELETE included, its headers and its lifetime.
type roundTripper struct {
	link *Link
	next *endpointFinder
}

func (t roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	lifetime := t.lifetimeOf(request)
	request = request.Clone(lifetime.ctx)
	t.setHeaders(request)
	response, err := t.next.RoundTrip(request)
	if err != nil {
		lifetime.release()
		return nil, err
	}
	opensStream := request.Method == http.MethodGet
	if opensStream && refusesStream(response.StatusCode) {
		t.link.health.raiseDoubt()
	}
	t.link.readResponse(request, response, lifetime)
	if opensStream && t.link.usesSSE() {
		t.next.watch(response)
	}
	return response, nil
}

// requestLifetime is the context that an HTTP request gets in place of mcp-go's.
type requestLifetime struct {
	ctx           context.Context
	release       func()
	outlastsReply bool
}

func (t roundTripper) lifetimeOf(request *http.Request) requestLifetime {
	ctx := request.Context()
	current, tracked := attemptFrom(ctx)
	switch {
	case request.Method == http.MethodDelete:
		return limitedLifetime(ctx, deleteTimeout)
	case request.Method != http.MethodPost:
		return requestLifetime{ctx: ctx, release: func() {}}
	case tracked && !current.outcome().accepted:
		// This is the message itself. mcp-go cancels its context at the reply, before the stream can be drained.
		return requestLifetime{ctx: withAttempt(current.ctx, current), release: func() {}, outlastsReply: true}
	}
	// This is an answer to a question. mcp-go's context for it ends after 30 s, and people take longer.
	return limitedLifetime(t.link.life.ctx, answerTimeout)
}

func limitedLifetime(parent context.Context, timeout time.Duration) requestLifetime {
	ctx, cancel := context.WithTimeout(parent, timeout)
	return requestLifetime{ctx: ctx, release: cancel}
}

func (t roundTripper) setHeaders(request *http.Request) {
	request.Header.Set("User-Agent", "patchbay/"+t.link.opts.Version)
	for _, header := range t.link.opts.Launch.Headers {
		request.Header.Set(header.Name, header.Value)
		// net/http takes the host from this field, and ignores the header.
		if strings.EqualFold(header.Name, "Host") {
			request.Host = header.Value
		}
	}
}

func isEventStream(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
}
