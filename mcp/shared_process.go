package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/tidwall/sjson"

	"patchbay/internal/sys/envvars"
	"patchbay/internal/sys/notify"
	"patchbay/internal/sys/proc"
	"patchbay/internal/text/jsontext"
	"patchbay/mcp/check"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
	"patchbay/mcp/link"
	"patchbay/mcp/shared"
	"patchbay/mcp/tool"
	"patchbay/trust"
)

// sharedUse is what a server remembers of its shared process from one link to the next. Its zero value is ready.
type sharedUse struct {
	mu sync.Mutex
	// restartDue means that the next link restarts the process. A link that only follows a break must not.
	restartDue bool
	// calledPID is the process that got the last call, or 0.
	calledPID int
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
	s.shared.calledPID = 0
	s.shared.mu.Unlock()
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

// noteFreshStart adds to a result that the shared process is a new one. A model or an editor sees nothing but results.
func (s *server) noteFreshStart(result tool.Result, info link.Info) tool.Result {
	if !s.grant.Spec().Sharing.On {
		return result
	}
	isAnswered := result.Raw != ""
	s.shared.mu.Lock()
	before := s.shared.calledPID
	// A call with no result can carry no note, so it leaves any news for the next.
	hasNoNews := before == 0 && info.Notices.Afresh == ""
	if isAnswered || hasNoNews {
		s.shared.calledPID = info.PID
	}
	s.shared.mu.Unlock()
	if !isAnswered {
		return result
	}

	wasReplaced := before != 0 && before != info.PID
	// A short run has said so on stderr, when it connected.
	isFirstAfterLoss := before == 0 && info.Notices.Afresh != "" && s.hub.opts.Live
	if !wasReplaced && !isFirstAfterLoss {
		return result
	}
	return withFreshStartNote(result, fmt.Sprintf("the shared server %q", s.name))
}

// withFreshStartNote adds a sentence that begins with subject to the content of a result.
func withFreshStartNote(result tool.Result, subject string) tool.Result {
	note := "Note from patchbay: " + subject + " has started afresh, so what earlier calls left in its memory is gone."
	raw, err := sjson.SetRaw(result.Raw, "content.-1", `{"type":"text","text":`+jsontext.Quote(note)+`}`)
	if err != nil {
		return result
	}
	return tool.ParseResult(raw)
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
