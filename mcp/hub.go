// Package mcp is the Hub, which keeps one supervised connection to each server that is allowed to run.
//
// The Hub has a server (server.go) for each grant. A server's supervisor (supervisor.go) is a goroutine that connects
// (connect.go), keeps the tools current, and tries again after a failure. It publishes each change as a new State.
// A request (call.go, request.go) waits for a working link, and is tracked while in flight (active.go), so that a
// question from the server reaches the right caller (questions.go).
//
// Every Hub remembers what its servers list (remember.go). One that starts them on demand serves those lists while
// they are idle, and checks them in the background (idle.go).
package mcp

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/internal/settings"
	"patchbay/internal/sys/egress"
	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/notify"
	"patchbay/internal/sys/proc"
	"patchbay/internal/text/redact"
	"patchbay/mcp/activity"
	"patchbay/mcp/config"
	"patchbay/mcp/link"
	"patchbay/mcp/lists"
	"patchbay/mcp/tool"
	"patchbay/trust"
)

// Options is what a Hub needs from outside.
type Options struct {
	Home     settings.Home
	Secrets  *redact.Redactor
	Watchdog *proc.Watchdog
	Version  string
	// Activity records each call of a tool. If it is nil, none is recorded.
	Activity *activity.Recorder
	// Live is for long runs: it restarts servers that fail, and follows their notices.
	Live bool
	// OnDemand leaves each local server idle until its first request, with the lists that it gave last time.
	OnDemand bool
	// HasNoClient is for a Hub whose clients all have branches. It leaves idle even a server that starts with a client.
	HasNoClient bool
	// Reconsider is called before a start that does not directly follow the server's grant, such as a lazy or a
	// repeated one. It may apply new grants that stop the server. It may be nil.
	Reconsider func(server string)
	// Authorize adds credentials to one remote server's requests.
	Authorize func(config.Launch, http.RoundTripper) http.RoundTripper
	// Ask gets the questions that no caller takes. If it is nil they are declined.
	Ask func(context.Context, tool.Question) tool.Answer
}

// Timeouts are the limits that apply unless a call brings its own.
type Timeouts struct {
	Connect, Call time.Duration
	// CallIsFixed means that Call is an administrator's, and wins over that of an entry or a caller.
	CallIsFixed bool
}

// Hub is safe for concurrent use.
type Hub struct {
	// Changed fires after any change to a state or a journal.
	Changed notify.Signal

	opts     Options
	dialects dialects
	lists    *lists.Store
	// checksAllowed is closed, through allowChecks, once idle servers may be checked.
	checksAllowed chan struct{}
	allowChecks   sync.Once
	// listeners wait for logs and for updates to resources.
	listeners listeners
	called    calledProcesses
	// connections counts all that were ever made, which gives each a number.
	connections atomic.Int64
	// running counts the supervisors.
	running sync.WaitGroup
	family  family
	// onlyChecks means that the servers are started only to be checked.
	onlyChecks atomic.Bool

	mu       sync.Mutex
	timeouts Timeouts
	servers  []*server
	// editLoops holds those of the servers whose source is watched, by name.
	editLoops map[string]*editLoop
	closed    bool
}

// NewHub returns a Hub with no servers.
func NewHub(opts Options) *Hub {
	return &Hub{
		opts:          opts,
		dialects:      newDialects(opts.Home),
		lists:         lists.NewStore(opts.Home, opts.Secrets),
		checksAllowed: make(chan struct{}),
		editLoops:     map[string]*editLoop{},
	}
}

// Apply starts and stops servers until those that run are those of grants, and waits for none of them.
// A server keeps its connection if nothing but its filter has changed.
func (h *Hub) Apply(grants []trust.Grant, timeouts Timeouts) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return
	}
	// Every server leaves, unless a grant claims it below.
	leaving := make(map[string]*server, len(h.servers))
	for _, s := range h.servers {
		leaving[s.name] = s
	}
	h.timeouts = timeouts
	h.servers = nil
	for _, grant := range grants {
		if !grant.Valid() {
			continue
		}
		name := grant.Spec().Name
		s := leaving[name]
		if s != nil && s.identity == grant.Identity() {
			delete(leaving, name)
			s.setFilter(grant.Spec().Filter)
		} else {
			s = h.start(grant, s)
		}
		h.servers = append(h.servers, s)
	}
	for _, s := range leaving {
		s.stop()
	}
	h.updateBranches(grants)
	h.Changed.Fire()
}

// Close stops every server together, and waits until they are gone.
func (h *Hub) Close() {
	h.mu.Lock()
	h.closed = true
	for _, s := range h.servers {
		s.stop()
	}
	h.mu.Unlock()
	h.running.Wait()
	h.closeFamily()
}

// States returns the current state of every server, in the order of the grants.
func (h *Hub) States() []*State {
	h.mu.Lock()
	defer h.mu.Unlock()
	states := make([]*State, len(h.servers))
	for i, s := range h.servers {
		states[i] = s.state.Load()
	}
	return states
}

// State returns the current state of one server.
func (h *Hub) State(name string) (*State, error) {
	s, err := h.find(name)
	if err != nil {
		return nil, err
	}
	return s.state.Load(), nil
}

// Settle waits until no server is still connecting.
func (h *Hub) Settle(ctx context.Context) error {
	isConnecting := func(state *State) bool { return state.Status == Connecting }
	return h.Changed.Until(ctx, func() bool { return !slices.ContainsFunc(h.States(), isConnecting) })
}

// Await waits until a server works, or says why it does not. One that is down gets one attempt, at once.
func (h *Hub) Await(ctx context.Context, name string) error {
	s, err := h.find(name)
	if err != nil {
		return err
	}
	_, err = s.acquire(ctx)
	return err
}

// Reconnect drops a server's connection, if it has one, and makes a new one.
func (h *Hub) Reconnect(name string) {
	if s, err := h.find(name); err == nil {
		s.reconnect()
	}
}

// Restart is Reconnect that waits for the one attempt which it causes. It returns nil once the new connection works
// and its tools are published, and otherwise says why it does not.
func (h *Hub) Restart(ctx context.Context, name string) error {
	s, err := h.find(name)
	if err != nil {
		return err
	}
	s.restart()
	_, err = s.awaitLink(ctx, false)
	if err != nil {
		_, err = s.trySuccessor(ctx, err)
	}
	return err
}

// Program returns the file that a local server would run, or says why it could not start.
func (h *Hub) Program(launch config.Launch) (string, error) {
	cmd, err := link.Command(launch, h.environment(launch))
	if err != nil {
		return "", err
	}
	return cmd.Path, nil
}

func (h *Hub) environment(launch config.Launch) envvars.Map {
	env := h.askedEnvironment(launch)
	if launch.Confinement.On {
		// With another HOME, its runtime needs these to find itself.
		maps.Copy(env, h.runtimeOf(launch, env).Env)
	}
	return env
}

// askedEnvironment is what a local server inherits, under what its entry sets.
func (h *Hub) askedEnvironment(launch config.Launch) envvars.Map {
	env := h.inherited(launch)
	for _, pair := range launch.Env {
		// Its hosts are reached through the person's own proxy, which the holder learns of from these variables.
		if launch.Confinement.Grants.NeedsProxy() && egress.IsProxyVariable(pair.Name) {
			continue
		}
		env.Set(pair.Name, pair.Value)
	}
	return env
}

func (h *Hub) find(name string) (*server, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.servers {
		if s.name == name {
			return s, nil
		}
	}
	return nil, fmt.Errorf("server %q is not running", name)
}

func (h *Hub) currentTimeouts() Timeouts {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.timeouts
}
