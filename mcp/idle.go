package mcp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"patchbay/internal/sys/notify"
	"patchbay/mcp/config"
	"patchbay/mcp/link"
	"patchbay/mcp/lists"
	"patchbay/mcp/tool"
)

// checkDelay keeps the first check from competing with the rest of a client's start.
const checkDelay = time.Second

var errNeeded = errors.New("the server is needed")

// Earlier is what a server that is still connecting offered in an earlier run.
type Earlier struct {
	Info    link.Info
	Catalog *Catalog
}

// CheckRemembered lets the checks of idle servers begin. It is for when a client has its lists, and does not wait.
func (h *Hub) CheckRemembered() {
	h.allowChecks.Do(func() { time.AfterFunc(checkDelay, func() { close(h.checksAllowed) }) })
}

func (h *Hub) startsOnDemand(spec config.Spec) bool {
	hasClient := !h.opts.HasNoClient || h.family.trunk != nil
	startsAtOnce := spec.Remote() || (spec.StartWithClient && hasClient)
	return h.opts.OnDemand && !startsAtOnce
}

// keepRunning is for a server's first request. It reports whether that has started the server.
func (s *server) keepRunning() (started bool) {
	if s.keepsRunning.Load() {
		return false
	}
	s.update(func(state *State) {
		s.keepsRunning.Store(true)
		started = s.wakeIfIdle()
		if s.phase == phaseConnected && state.Status == Idle {
			// It was started only to be listed, and the caller takes that process over.
			s.markConnected(state)
		}
	})
	return started
}

// wakeIfIdle asks for an attempt at once. The status stays, so that the tools do too. The caller has locked s.mu.
func (s *server) wakeIfIdle() bool {
	if s.phase != phaseIdle {
		return false
	}
	s.phase = phaseConnecting
	s.cancelAttempt(errNeeded)
	notify.Poke(s.connectNow)
	return true
}

// markConnected gives the state of a new link its status. The caller has locked s.mu.
func (s *server) markConnected(state *State) {
	state.wasStopped = false
	if !s.keepsRunning.Load() {
		s.markIdle(state)
		return
	}
	// The first connection takes over the number of the idle state, so that clients hear only of real changes.
	takesOver := state.Status == Idle && state.awaitsFirstRequest
	if !takesOver {
		state.Connection = s.hub.connections.Add(1)
		state.ListingsVersion++
		state.setListings(lists.Lists{})
	}
	state.Status = OK
	state.awaitsFirstRequest = false
}

// markIdle gives the status to a state that has the server's Info. The caller has locked s.mu.
func (s *server) markIdle(state *State) {
	if state.Status == Idle {
		return
	}
	state.Status = Idle
	state.awaitsFirstRequest = true
	state.Connection = s.hub.connections.Add(1)
	state.setListings(lists.New(state.Info, nil))
}

// setListings keeps the resources and prompts of an idle server.
func (s *State) setListings(offered lists.Lists) {
	// No client can have a list that was unknown, since it would still be waiting for it.
	differs := func(before, after lists.Items) bool { return before != lists.Unknown && before != after }
	if differs(s.resources, offered.Resources) || differs(s.prompts, offered.Prompts) {
		s.ListingsVersion++
	}
	s.resources = offered.Resources
	s.prompts = offered.Prompts
}

// idleListings answers from memory for a server that nobody has called, and reports false for any other.
// If the list is unknown, the server is started only to give it.
func (h *Hub) idleListings(
	ctx context.Context, name string, pick func(*State) lists.Items,
) ([]tool.Listing, bool, error) {
	s, err := h.find(name)
	if err != nil {
		return nil, false, err
	}
	for {
		changed := s.changed.Next()
		current, phase := s.current()
		state := current.state
		successor, _ := h.find(name) // If the server has gone, its phase says so.
		switch {
		case successor != nil && successor != s:
			s = successor
			continue
		case s.keepsRunning.Load():
			return nil, false, nil
		case state.Status == Idle && pick(state) != lists.Unknown:
			return pick(state).Listings(), true, nil
		case phase == phaseDown || phase == phaseStopped:
			return nil, true, s.unavailable(state.Status, state.Reason)
		case phase == phaseIdle:
			s.update(func(*State) { s.wakeIfIdle() })
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, true, context.Cause(ctx)
		}
	}
}

// idleUntilNeeded returns when the server must be started: for a request, to be listed, or for a check.
func (s *supervisor) idleUntilNeeded(ctx context.Context) {
	for s.hub.opts.OnDemand && ctx.Err() == nil && s.isConnecting() {
		waiting, cancel := context.WithCancelCause(ctx)
		s.beginAttempt(cancel)
		s.recallAndWait(waiting)
		cancel(nil)
		if !errors.Is(context.Cause(waiting), errReconnect) {
			return
		}
		s.endCheck()
	}
}

// isConnecting takes the lock, since a reconnect ends the attempt a moment before it publishes its status.
func (s *server) isConnecting() bool {
	current, _ := s.current()
	return current.state.Status == Connecting
}

func (s *supervisor) recallAndWait(ctx context.Context) {
	// An attempt meets any error here again, and reports it.
	launch, err := s.launchToRecall()
	if err != nil {
		return
	}
	file, err := s.hub.listsFile(launch)
	if err != nil {
		return
	}
	recalled := time.Now()
	isIdle := s.recall(ctx, file)
	if !isIdle {
		return
	}
	s.grantIsFresh = false
	select {
	case <-s.hub.checksAllowed:
		s.awaitCheck(ctx, file, launch, recalled)
	case <-ctx.Done():
	}
}

// recall publishes what is remembered, and reports whether the server is now idle.
func (s *supervisor) recall(ctx context.Context, file lists.File) (isIdle bool) {
	offered, found := file.Load()
	if !found {
		return false
	}
	s.pinning.Lock()
	defer s.pinning.Unlock()
	list := toolList{tools: offered.Tools.Definitions()}
	// A masked definition must not be pinned, nor be taken for a change.
	if !offered.ToolsMasked && !s.keepsRunning.Load() {
		list = s.compareWithPins(list.tools, nil)
	}
	s.update(func(state *State) {
		if ctx.Err() != nil {
			return
		}
		catalog := newCatalog(s.name, list, s.filter)
		if s.keepsRunning.Load() {
			state.Earlier = &Earlier{Info: offered.Info, Catalog: catalog}
			return
		}
		isIdle = true
		s.dropLink(phaseIdle)
		state.Info = offered.Info
		state.Catalog = catalog
		s.markIdle(state)
		state.setListings(offered)
	})
	return isIdle
}

// awaitCheck returns once it is this server's turn to be checked, or ctx ends. If another process checks it first,
// that outcome is published instead.
func (s *supervisor) awaitCheck(ctx context.Context, file lists.File, launch config.Launch, recalled time.Time) {
	program, _ := s.hub.Program(launch) // One that has gone leaves the others to judge by.
	edited := lastEdit(launch.Dir, slices.Concat([]string{program}, launch.Args))
	for ctx.Err() == nil {
		endTurn, err := s.hub.lists.AwaitTurn(ctx)
		if err != nil {
			return
		}
		checked := file.Checked()
		wait := untilCheck(time.Now(), checked, edited)
		// What has changed must be announced at once, even if the next check is not due.
		isIdle := s.recallIfChanged(ctx, file)
		if wait <= 0 || !isIdle {
			s.endCheck = endTurn
			return
		}
		endTurn()
		if checked.After(recalled) {
			<-ctx.Done()
			return
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// recallIfChanged spares an idle server a second catalog of the same tools. It reports whether the server is idle.
func (s *supervisor) recallIfChanged(ctx context.Context, file lists.File) bool {
	offered, found := file.Load()
	if found && offered == s.state.Load().offered() {
		return true
	}
	return s.recall(ctx, file)
}

// untilCheck says how long a check may wait. A time in the future comes from a wrong clock, and proves nothing.
func untilCheck(now, checked, edited time.Time) time.Duration {
	// A file's time comes from a clock that lags by up to one tick of the kernel.
	const tick = 10 * time.Millisecond
	wasEdited := edited.After(checked.Add(-tick)) && !edited.After(now)
	if wasEdited || checked.After(now) || checked.IsZero() {
		return 0
	}
	return lists.FreshFor - now.Sub(checked)
}

// lastEdit returns when the latest of the files that a command names was changed.
func lastEdit(dir string, words []string) time.Time {
	var latest time.Time
	for _, path := range words {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}
