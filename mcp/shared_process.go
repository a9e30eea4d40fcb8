package mcp

import (
	"context"
	"errors"
	"sync"
	"time"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/notify"
	"patchbay/internal/sys/proc"
	"patchbay/mcp/check"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
	"patchbay/mcp/link"
	"patchbay/mcp/shared"
	"patchbay/trust"
)

// rejoinInterval is how often a server that was stopped looks for a process that another client has started.
const rejoinInterval = time.Second

// sharedUse is what a server remembers of its shared process from one link to the next. Its zero value is ready.
type sharedUse struct {
	mu sync.Mutex
	// restartDue means that the next link restarts the process. A link that only follows a break must not.
	restartDue bool
}

// BeginRestart is Reconnect that also restarts the shared process that is in use or starting. A server that is down
// only connects again, since another client may have started a process meanwhile.
func (h *Hub) BeginRestart(name string) {
	s, err := h.find(name)
	if err != nil {
		return
	}
	if current, phase := s.current(); phase == phaseConnected || current.state.Status == Connecting {
		s.restart()
	} else {
		s.reconnect()
	}
}

func (s *server) restart() {
	s.shared.mu.Lock()
	s.shared.restartDue = true
	s.shared.mu.Unlock()
	s.hub.called.forget(s.name)
	s.reconnect()
}

// sharedOptions returns nil for a server that has a process of its own.
func (s *server) sharedOptions() *link.Shared {
	if !s.grant.Spec().Sharing.On {
		return nil
	}
	home := s.hub.opts.Home
	edition := shared.NewEdition(s.grant.Spec(), home)
	client := shared.Client{Home: home, OnlyLists: !s.keepsRunning.Load(), Edition: edition}
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	opts := &link.Shared{Client: client, Restart: s.shared.restartDue}
	s.shared.restartDue = false
	return opts
}

// followSharedEnd deals with the ends of a shared process that are no failure, and reports whether err is one.
func (s *supervisor) followSharedEnd(attempt context.Context, err error) bool {
	end, ended := errors.AsType[*shared.EndError](err)
	// A run that is not live never tries again unasked, so it would lose the server for good.
	waitsForRequest := s.hub.opts.OnDemand || !s.hub.opts.Live
	switch {
	case !ended:
		return false
	case end.Restarted && s.hub.opts.Live:
		s.journal.Print(journal.Patchbay, "another client has restarted it")
		notify.Poke(s.connectNow)
		return true
	case end.Stopped, (end.HolderGone || end.Restarted) && waitsForRequest:
		return s.idleUntilNextRequest(attempt, end)
	}
	return false
}

// idleUntilNextRequest keeps the tools on offer, or no client would make the call that starts the server again.
func (s *supervisor) idleUntilNextRequest(attempt context.Context, end *shared.EndError) (isIdle bool) {
	s.update(func(state *State) {
		if attempt.Err() != nil || s.phase != phaseConnected {
			return
		}
		isIdle = true
		s.dropLink(phaseDown)
		if !s.keepsRunning.Load() {
			s.dropLink(phaseIdle)
		}
		state.Status = Idle
		state.Reason = end.Reason
		state.wasStopped = end.Stopped
		state.Info.PID = 0
	})
	if isIdle {
		s.journal.Print(journal.Patchbay, end.Reason+"; the next request starts it")
	}
	return isIdle
}

// nextRejoin delivers when it is time for canRejoin. It is nil unless the person has stopped the shared process, and
// someone here would miss what the next one says: the panel, or a subscriber.
func (s *supervisor) nextRejoin() <-chan time.Time {
	state := s.state.Load()
	isStopped := state.Status == Idle && state.wasStopped
	isWatched := !s.hub.opts.OnDemand || s.hub.hasSubscribers(s.name)
	if !s.hub.opts.Live || !isStopped || !isWatched {
		return nil
	}
	return time.After(rejoinInterval)
}

// canRejoin reports whether another client has started the shared process again, so that connecting starts nothing.
func (s *supervisor) canRejoin(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, courtesyTimeout)
	defer cancel()
	// The next request meets any error here again, and reports it.
	runs, err := link.SharedRuns(ctx, s.dialed)
	return err == nil && runs
}

// inherited returns the variables that a local server gets without asking for them.
func (h *Hub) inherited(launch config.Launch) envvars.Map {
	shell := h.opts.Home.ShellWithNetwork()
	if !launch.Sharing.On {
		return proc.Inherited(shell)
	}
	saved := envvars.Map{}
	for _, pair := range launch.Sharing.Shell {
		saved.Set(pair.Name, pair.Value)
	}
	env := proc.InheritedByShared(shell, saved)
	if _, err := proc.LookPath(launch.Command, launch.Dir, env.Get("PATH")); err != nil {
		// The program has moved since PATH was saved, as it does when a version manager upgrades it.
		env.Set("PATH", shell.Get("PATH"))
	}
	return env
}

// checkUnshared checks a process of its own, since the holder would hide how the server really talks.
func (h *Hub) checkUnshared(ctx context.Context, caller Caller, grant trust.Grant) (check.Report, error) {
	opts := h.opts
	own := NewHub(Options{Home: opts.Home, Secrets: opts.Secrets, Watchdog: opts.Watchdog, Version: opts.Version})
	defer own.Close()
	own.Apply([]trust.Grant{grant.Unshared()}, h.currentTimeouts())
	report, err := own.Check(ctx, caller, grant.Spec().Name)
	// The caller's own connection is untouched.
	report.LostConnection = false
	return report, err
}
