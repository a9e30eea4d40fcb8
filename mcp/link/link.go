// Package link is one connection to one MCP server. mcp-go speaks the protocol. The layers here own the process,
// keep results as the server sent them, and tell failures apart.
//
// A request starts in requests.go or lists.go, and calls mcp-go's client. The client hands it to wire, which journals
// it and sends it through one of mcp-go's transports. Below those are our pipes (stdio.go) or our HTTP client
// (http.go), or the socket of a shared server (shared.go). All hand each message to Link.receive, which decides what
// mcp-go sees of it.
//
// Servers bend the protocol in many ways. Each kind of allowance has one place:
//
//   - dial.go decides what to try after a failed handshake, and info.go reads a successful one.
//   - probe.go follows what the version probe does to an older server.
//   - stdout.go, body.go and events.go find the messages in a server's output, and frame.go splits one.
//   - match.go matches a reply to its request, and reply.go reads its result or its error.
//   - status.go says what an HTTP response means, and session.go whether a session is gone.
//   - redirect.go and endpoint.go read the addresses that a proxy has bent, and retry.go honours Retry-After.
//   - failure.go turns a transport's failure into one of the errors in errors.go.
//   - lapses.go keeps count of what was overlooked, for a check of the server.
//   - phrases.go holds all matching of the error messages of mcp-go and of servers.
//
// contract_test.go has a test for each thing that this package assumes of mcp-go.
package link

import (
	"context"
	"errors"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"

	"patchbay/internal/sys/confine"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/notify"
	"patchbay/internal/sys/proc"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
	"patchbay/mcp/tool"
)

const (
	maxMessageMiB = 64
	// MaxMessageBytes bounds one message from a server.
	MaxMessageBytes = maxMessageMiB << 20
)

// lostSessionGrace lets requests in flight get their own refusal, which proves that they did not run.
const lostSessionGrace = time.Second

// Options is everything that a connection needs from outside.
type Options struct {
	Launch config.Launch
	// Env is a local server's whole environment.
	Env envvars.Map
	// Confine is nil for a local server that runs with all the person's access.
	Confine  *confine.Policy
	Watchdog *proc.Watchdog
	Journal  *journal.Journal
	// Version is patchbay's own version.
	Version string
	// Live makes the link watch for list changes, protocol logs and a remote server's health between requests.
	Live bool
	// Authorize adds credentials to a remote server's requests.
	Authorize func(http.RoundTripper) http.RoundTripper
	// HTTP is what this link shares with a remote server's other links. If it is nil, the link starts afresh.
	HTTP *HTTPState
	// Shared is nil unless the holder keeps the server's process.
	Shared *Shared
	// Changed is called when something changes on the server. It must not block.
	Changed func(Change)
	// Logged, if not nil, takes each message of the server's protocol log. It must not block.
	Logged func(LogMessage)
	// Ask answers a question. Its context has the values of the call that raised it, where that is known.
	Ask func(context.Context, tool.Question) tool.Answer
}

// Change is a server's notice that its tools, its other lists or one resource changed.
type Change struct {
	Tools    bool
	Listings bool
	Resource string
}

// Link is a connection. It is safe for concurrent use, and once it has ended it stays ended.
type Link struct {
	Info Info

	opts      Options
	started   time.Time
	client    *client.Client
	transport transport.Interface
	// httpClient is nil for a local server.
	httpClient *http.Client
	// release frees the process or the sockets.
	release func()
	// stdin is our end of a local server's.
	stdin *os.File
	// handshakeResult is JSON.
	handshakeResult string

	life      *lifecycle
	workers   sync.WaitGroup
	closeOnce sync.Once
	// initializeSent means that the handshake got as far as offering a revision.
	initializeSent atomic.Bool
	// sideStreams counts the open streams of a remote server that belong to no request.
	sideStreams atomic.Int64

	probe                probe
	health               health
	lapses               lapseRecord
	replies              awaitedReplies
	incoming             incomingRequests
	progress             progressListeners
	subscriptionsChanged notify.Signal
}

func newLink(opts Options) *Link {
	return &Link{opts: opts, release: func() {}, life: newLifecycle(), started: time.Now()}
}

// Done is closed when the link has ended.
func (l *Link) Done() <-chan struct{} { return l.life.ended }

// Err says why the link ended, and is nil until then.
func (l *Link) Err() error { return l.life.err() }

// Close ends the link and waits until its process or sockets are gone.
func (l *Link) Close() {
	l.closeOnce.Do(l.shutDown)
	l.workers.Wait()
}

func (l *Link) shutDown() {
	if errors.Is(l.Err(), ErrSessionLost) {
		l.life.waitForRequests(lostSessionGrace)
	}
	l.life.abort(errClosed)
	if l.transport != nil {
		_ = l.transport.Close()
	}
	l.release()
}

func (l *Link) isRemote() bool { return l.opts.Launch.Remote() }

// usesSSE reports whether the link speaks the older HTTP transport, in which all replies share one event stream.
func (l *Link) usesSSE() bool { return l.Info.Transport == config.SSE }
