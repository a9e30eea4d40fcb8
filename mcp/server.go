package mcp

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"patchbay/internal/sys/notify"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
	"patchbay/mcp/link"
	"patchbay/trust"
)

// phase is what a server's supervisor is doing, as far as a caller who needs a link cares.
// It can differ from the published Status, which keeps showing a failure during the next attempt.
type phase int

const (
	// phaseConnecting means that an attempt to connect is under way, or has been asked for.
	phaseConnecting phase = iota
	// phaseConnected means that the server has a link, though that may just have ended.
	phaseConnected
	// phaseIdle means that the server does not run, and that its first request will start it.
	phaseIdle
	// phaseDown means that the last attempt failed, and the next has not begun.
	phaseDown
	// phaseStopped means that the supervisor has gone.
	phaseStopped
)

// server is what callers share with the supervisor of one MCP server.
type server struct {
	hub      *Hub
	name     string
	identity string
	grant    trust.Grant
	journal  *journal.Journal
	calls    activeCalls
	// httpState outlasts each link to a remote server.
	httpState *link.HTTPState
	shared    sharedUse

	// state is replaced by update, which then fires changed.
	state   atomic.Pointer[State]
	changed notify.Signal

	// stop tells the supervisor to end, and stopped is closed once it has.
	stop    context.CancelFunc
	stopped chan struct{}
	// connectNow ends the supervisor's wait between attempts, and toolsOutdated makes it list the tools again.
	connectNow    chan struct{}
	toolsOutdated chan struct{}

	// keepsRunning is false while a server that starts on demand has had no request. It is set with mu locked.
	keepsRunning atomic.Bool
	// wasCalled means that a tool has been called on the current link.
	wasCalled atomic.Bool
	// listingsOutdated means that the server has announced new resources or prompts since it was last asked for them.
	listingsOutdated atomic.Bool

	// loop is nil unless the server's source is watched.
	loop atomic.Pointer[editLoop]

	// pinning is locked from comparing tools with their pins until the outcome is published.
	pinning sync.Mutex

	mu     sync.Mutex
	filter config.Filter
	phase  phase
	// link is nil unless the phase is phaseConnected.
	link *link.Link
	// cancelAttempt ends the current attempt, and the connection that it made.
	cancelAttempt context.CancelCauseFunc
}

// start supervises a server. If previous is not nil, the new server keeps its journal and starts once it has gone.
func (h *Hub) start(grant trust.Grant, previous *server) *server {
	spec := grant.Spec()
	ctx, stop := context.WithCancel(context.Background())
	s := &server{
		hub:           h,
		name:          spec.Name,
		identity:      grant.Identity(),
		grant:         grant,
		journal:       journal.New(spec.Name, h.opts.Secrets, h.Changed.Fire),
		httpState:     link.NewHTTPState(h.opts.Home.Network, h.opts.Secrets),
		stop:          stop,
		stopped:       make(chan struct{}),
		connectNow:    make(chan struct{}, 1),
		toolsOutdated: make(chan struct{}, 1),
		filter:        spec.Filter,
		phase:         phaseConnecting,
		cancelAttempt: func(error) {},
	}
	if previous != nil {
		s.journal = previous.journal
	}
	if inTrunk := h.journalInTrunk(s.name); inTrunk != nil {
		s.journal = inTrunk
	}
	s.keepsRunning.Store(!h.startsOnDemand(spec))
	s.loop.Store(h.editLoops[s.name])
	s.state.Store(&State{
		Name:    s.name,
		Status:  Connecting,
		Catalog: &Catalog{Filter: spec.Filter},
		Watch:   s.loop.Load().report(),
	})
	h.running.Go(func() {
		defer close(s.stopped)
		if previous != nil {
			// It may hold a port or a lock that its successor needs.
			<-previous.stopped
		}
		supervisor := newSupervisor(s)
		// A branch gets the grants that its trunk was given earlier.
		supervisor.grantIsFresh = previous == nil && h.family.trunk == nil
		supervisor.run(ctx)
	})
	return s
}

// update publishes a changed copy of the state. It runs change with s.mu locked.
func (s *server) update(change func(*State)) {
	s.mu.Lock()
	state := *s.state.Load()
	change(&state)
	state.Watch = s.loop.Load().report()
	s.state.Store(&state)
	s.mu.Unlock()
	s.changed.Fire()
	s.hub.Changed.Fire()
}

// dropLink moves to a phase that has no link. The caller has locked s.mu.
func (s *server) dropLink(next phase) {
	s.phase = next
	s.link = nil
}

func (s *server) setFilter(filter config.Filter) {
	s.update(func(state *State) {
		if s.filter.Equal(filter) {
			return
		}
		s.filter = filter
		if state.Status.Offers() {
			state.Catalog = newCatalog(s.name, state.Catalog.list, filter)
		}
	})
}

func (s *server) reconnect() {
	s.hub.reconnectBranches(s.name)
	s.httpState.Reset()
	s.update(func(state *State) {
		s.dropLink(phaseConnecting)
		state.Status = Connecting
		state.Reason = ""
		state.Inputs = ""
		state.Earlier = nil
		state.Catalog = &Catalog{Filter: s.filter}
		s.cancelAttempt(errReconnect)
		notify.Poke(s.connectNow)
	})
}

// handleChange takes the server's notice that something has changed.
func (s *server) handleChange(change link.Change) {
	if change.Resource != "" {
		s.hub.listeners.subscribersOf(s.name).notify(change.Resource)
	}
	if change.Tools {
		s.markToolsOutdated()
	}
	s.update(func(state *State) {
		if change.Listings && state.Status == Idle {
			// The lists are compared once they have been taken again.
			s.listingsOutdated.Store(true)
		} else if change.Listings {
			state.ListingsVersion++
		}
		if _, followed := state.Followed[change.Resource]; followed {
			state.Followed = maps.Clone(state.Followed)
			state.Followed[change.Resource]++
		}
	})
}

// connection is a working link, with its server and that server's state at the moment when it was handed out.
type connection struct {
	server *server
	link   *link.Link
	state  *State
}

// acquire waits for a working link. A server that is down gets one attempt, at once.
func (s *server) acquire(ctx context.Context) (connection, error) {
	conn, err := s.awaitLink(ctx, !s.grant.Spec().Retry.Off)
	if err != nil {
		return s.trySuccessor(ctx, err)
	}
	return conn, nil
}

// trySuccessor follows a wait that has failed. If a new grant has replaced the server meanwhile, the caller gets the
// new one, as it would have a moment later.
func (s *server) trySuccessor(ctx context.Context, failure error) (connection, error) {
	if ctx.Err() != nil {
		return connection{}, failure
	}
	successor, err := s.hub.find(s.name)
	switch {
	case err != nil:
		const format = "server %q has been removed, switched off or disallowed; `patchbay mcp list` shows which"
		return connection{}, &describedError{message: fmt.Sprintf(format, s.name), cause: failure}
	case successor == s:
		return connection{}, failure
	default:
		return successor.acquire(ctx)
	}
}

// awaitLink waits for a working link, or until the server is down. With mayWake it first gets one more attempt.
func (s *server) awaitLink(ctx context.Context, mayWake bool) (connection, error) {
	hasStarted := s.keepRunning()
	mayWake = mayWake && !hasStarted
	for {
		changed := s.changed.Next()
		current, phase := s.current()
		switch {
		case phase == phaseConnected && current.link.Err() == nil:
			return current, nil
		case phase == phaseDown && mayWake:
			mayWake = false
			s.wakeIfDown()
		case phase == phaseDown || phase == phaseStopped:
			state := current.state
			return connection{}, s.unavailable(state.Status, state.Reason)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return connection{}, context.Cause(ctx)
		}
	}
}

func (s *server) current() (connection, phase) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return connection{server: s, link: s.link, state: s.state.Load()}, s.phase
}

// wakeIfDown asks for an attempt at once, unless someone else has just done so.
func (s *server) wakeIfDown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase == phaseDown {
		s.phase = phaseConnecting
		notify.Poke(s.connectNow)
	}
}
