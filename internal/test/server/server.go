// Package server is an MCP server for tests and benchmarks. It speaks raw JSON-RPC,
// so that it can misbehave in the ways that real servers do.
package server

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// Options chooses a server's tools and faults.
type Options struct {
	// Tools is a number of generated tools that take the place of the usual ones.
	Tools int
	// ToolFile holds a JSON array of definitions that take the place of the usual ones.
	ToolFile string
	// Results is a file with a JSON object of methods, and the result to give for each.
	Results string
	// Odd adds tools that a typed decoder chokes on.
	Odd bool
	// PageSize, if not zero, is the most tools in one page of the list.
	PageSize int
	// Probe says what to do with server/discover: "ignore" it, or "die". Otherwise the server refuses it.
	Probe string
	// Protocol is the revision to answer with, in place of the client's.
	Protocol string
	// Slow delays the answer to the handshake.
	Slow time.Duration
	// PromptsAfter is a file that must exist before the prompts are listed.
	PromptsAfter string
	// Record is a file that gets a line for each notable event.
	Record string
	// Listed is a file that gets the time of the first tools/list.
	Listed string
}

// Server is one server. It may have several peers.
type Server struct {
	opts Options
	// results holds the fixed results by method.
	results map[string]gjson.Result

	mu     sync.Mutex
	tools  []string
	peers  map[*peer]bool
	events []string
}

// peer is one client's connection or session.
type peer struct {
	mu sync.Mutex
	// push sends a notice that belongs to no request.
	push    func(frame string)
	running map[string]context.CancelFunc
	asked   map[string]chan string
}

// request is a peer's request, with the ways to send the peer a frame and to drop its connection.
type request struct {
	*peer
	params gjson.Result
	send   func(frame string)
	hangUp func()
}

// New returns a server.
func New(opts Options) *Server {
	s := &Server{opts: opts, tools: definitions(opts), peers: map[*peer]bool{}}
	if opts.Results != "" {
		raw, _ := os.ReadFile(opts.Results) // A missing file means the usual results.
		s.results = jsontext.Fields(gjson.ParseBytes(raw))
	}
	return s
}

func (s *Server) join(push func(string)) *peer {
	p := &peer{push: push, running: map[string]context.CancelFunc{}, asked: map[string]chan string{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peers[p] = true
	return p
}

func notice(method, params string) string {
	return `{"jsonrpc":"2.0","method":"` + method + `","params":` + params + `}`
}

func (s *Server) announce(method, params string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for p := range s.peers {
		p.pushNow(notice(method, params))
	}
}

// Events lists what has happened, such as "write:TEXT" and "cancelled".
func (s *Server) Events() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.events)
}

func (s *Server) record(event string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, event)
	if s.opts.Record != "" {
		appendLine(s.opts.Record, event)
	}
}

// handle takes one frame, and sends the reply if it has one.
func (s *Server) handle(ctx context.Context, frame string, r request) {
	message := gjson.Parse(frame)
	id := message.Get("id").Raw
	method := message.Get("method").Str
	r.params = message.Get("params")
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	r.mu.Lock()
	switch {
	case method == "" && r.asked[id] != nil:
		r.asked[id] <- message.Get("result").Raw + message.Get("error").Raw
	case method == "notifications/cancelled":
		if cancel := r.running[r.params.Get("requestId").Raw]; cancel != nil {
			cancel()
		}
	case method != "":
		r.running[id] = cancel
	}
	r.mu.Unlock()
	if id == "" || method == "" {
		return
	}

	outcome := s.answer(ctx, method, r)
	r.mu.Lock()
	delete(r.running, id)
	r.mu.Unlock()
	if outcome != "" {
		r.send(`{"jsonrpc":"2.0","id":` + id + `,` + outcome + `}`)
	}
}

// ask sends the client a request, and waits for its result or error.
func (r request) ask(ctx context.Context, method, params string) string {
	answer := make(chan string, 1)
	r.mu.Lock()
	id := fmt.Sprintf(`"ask-%d"`, len(r.asked))
	r.asked[id] = answer
	r.mu.Unlock()

	r.send(`{"jsonrpc":"2.0","id":` + id + `,"method":"` + method + `","params":` + params + `}`)
	select {
	case raw := <-answer:
		return raw
	case <-ctx.Done():
		return "{}"
	}
}
