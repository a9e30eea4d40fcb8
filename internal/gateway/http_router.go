package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"patchbay/mcp"
)

const (
	// nameParameter is the part of the URL's query with which a client that has no session says who it is.
	nameParameter = "client"
	maxNameBytes  = 200
	// maxHandshakeBytes leaves room for the icons that a client may describe itself with.
	maxHandshakeBytes = 4 << 20
)

var (
	errUnknownSession = errors.New("there is no such session; start a new one with `initialize`")
	errLoop           = errors.New("a gateway does not pass on the tools of a gateway")
	errNeedsName      = errors.New("each client gets servers of its own, and this revision of MCP has no sessions " +
		"to tell clients apart. Start a session with `initialize`, or add ?" + nameParameter + "=NAME to the URL, " +
		"with a name of up to 200 bytes that no other client uses")
)

// router hands each HTTP request to the Gateway of the client that sent it.
type router struct {
	clients *httpClients
	// checkChoice refuses the servers that a new client cannot have.
	checkChoice func(serverChoice) error
}

func (g *Gateway) newRouter(limits clientLimits) router {
	clients := &httpClients{limits: limits, open: g.openClient, byKey: map[clientKey]*httpClient{}}
	return router{clients: clients, checkChoice: g.checkChoice}
}

// openClient makes a Gateway like this one, on servers of its own.
func (g *Gateway) openClient(key clientKey) *httpClient {
	ctx, stop := context.WithCancel(g.lifetime)
	opts := g.opts
	if key.only != "" {
		opts.Only = key.only.names()
	}
	opts.Workspace = opts.Workspace.ForClient(opts.Only...)
	own := New(ctx, opts)
	transport := newHTTPTransport(own.server, oneSession(key.session))
	context.AfterFunc(ctx, func() {
		// The transport has no listener of its own, so shutting it down cannot fail.
		_ = transport.Shutdown(context.Background())
		opts.Workspace.Hub.Close()
	})
	return &httpClient{key: key, hub: opts.Workspace.Hub, handler: own.relayHTTP(transport), stop: stop}
}

func (rt router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get(mcp.BranchHeader) != "" {
		refuseHTTP(w, http.StatusLoopDetected, errLoop)
		return
	}
	only, err := readChoice(r.URL.RawQuery)
	if err != nil {
		refuseHTTP(w, http.StatusBadRequest, err)
		return
	}
	if mcpgo.IsModernProtocol(r.Header.Get(mcpgo.HeaderProtocolVersion)) {
		rt.serveWithoutSession(w, r, only)
		return
	}
	key := clientKey{session: r.Header.Get(server.HeaderKeySessionID), only: only}
	switch {
	case !rt.clients.has(key):
		rt.startSession(w, r, only)
	case r.Method == http.MethodDelete:
		rt.clients.end(key)
	default:
		rt.serve(w, r, key, false)
	}
}

// serveWithoutSession serves revision 2026-07-28 or later. There, state must hang on an identifier that comes with each
// request, and neither on the connection nor on clientInfo, which two windows of one editor have in common.
func (rt router) serveWithoutSession(w http.ResponseWriter, r *http.Request, only serverChoice) {
	name := r.URL.Query().Get(nameParameter)
	if name == "" || len(name) > maxNameBytes {
		// On this status, with an error that is not of the new revision, a client falls back to `initialize`.
		refuseHTTP(w, http.StatusBadRequest, errNeedsName)
		return
	}
	rt.serve(w, r, clientKey{name: name, only: only}, true)
}

// startSession serves a handshake, and keeps the new client only if that succeeds.
func (rt router) startSession(w http.ResponseWriter, r *http.Request, only serverChoice) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxHandshakeBytes))
	if err != nil || gjson.GetBytes(body, "method").Str != string(mcpgo.MethodInitialize) {
		status := http.StatusNotFound
		if r.Header.Get(server.HeaderKeySessionID) == "" {
			status = http.StatusBadRequest
		}
		refuseHTTP(w, status, errUnknownSession)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	key := clientKey{session: rand.Text(), only: only}
	rt.serve(w, r, key, true)
	if w.Header().Get(server.HeaderKeySessionID) == "" {
		rt.clients.end(key)
	}
}

func (rt router) serve(w http.ResponseWriter, r *http.Request, key clientKey, mayBeNew bool) {
	if mayBeNew && !rt.clients.has(key) {
		if err := rt.checkChoice(key.only); err != nil {
			refuseHTTP(w, http.StatusBadRequest, err)
			return
		}
	}
	c, err := rt.clients.enter(key, mayBeNew)
	if errors.Is(err, errUnknownSession) {
		refuseHTTP(w, http.StatusNotFound, err)
		return
	}
	if err != nil {
		refuseHTTP(w, http.StatusServiceUnavailable, err)
		return
	}
	defer rt.clients.leave(c, r)
	rt.clients.awaitServers(r.Context(), c)
	c.handler.ServeHTTP(w, r)
}

// refuseHTTP answers a request that has not been read, and so has no known id.
func refuseHTTP(w http.ResponseWriter, status int, reason error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// A client that has gone needs no answer.
	_, _ = io.WriteString(w, errorReply(mcpgo.INVALID_REQUEST, reason.Error()).frame("null"))
}

// oneSession tells mcp-go the id of the only session that a client's transport has. The router ends that session.
type oneSession string

// Generate is called for the handshake.
func (s oneSession) Generate() string {
	return string(s)
}

// Validate knows no other session.
func (s oneSession) Validate(id string) (isTerminated bool, err error) {
	if id == "" || id != string(s) {
		return false, errUnknownSession
	}
	return false, nil
}

// Terminate has nothing to forget.
func (oneSession) Terminate(string) (isNotAllowed bool, err error) {
	return false, nil
}
