package mcp

import (
	"sync"
	"sync/atomic"
	"time"

	"patchbay/mcp/journal"
	"patchbay/mcp/tool"
	"patchbay/mcp/tool/changes"
	"patchbay/trust"
)

// Watch is the news of a server that restarts when its source changes. It is never changed once published.
type Watch struct {
	// Paths names what is watched, and Cause the files behind the latest restart.
	Paths, Cause string
	// Pending means that the server has not worked since its source last changed.
	Pending bool
	// Round counts the restarts that worked. Changes is how the tools differed after the latest one.
	Round   int
	Changes []changes.Change
	// IsFirstStart means that the server had never worked before that restart, so there was nothing to compare.
	IsFirstStart bool
	// Settled is when the server last connected or failed.
	Settled time.Time
	// Warning says which changes will be missed, if any will.
	Warning string
}

// editLoop remembers a watched server's tools across its restarts. Its methods do nothing on a nil receiver.
type editLoop struct {
	published atomic.Pointer[Watch]

	mu           sync.Mutex
	hasConnected bool
	hasRestarted bool
	// hasFailed means that the server has failed since it last connected or its source changed. cameByRetry is what
	// that was when it last connected.
	hasFailed, cameByRetry bool
	// first holds the definitions from before the first restart, by name. No edit in this run explains those.
	first map[string]string
	// latest is the last list that worked, and previous the one that it is compared with.
	previous, latest []tool.Definition
}

// Watch marks a server as one that its author is editing. From now on, its state says how its tools change.
func (h *Hub) Watch(name, paths string) {
	loop := &editLoop{}
	loop.published.Store(&Watch{Paths: paths})
	h.mu.Lock()
	h.editLoops[name] = loop
	h.mu.Unlock()
	s, err := h.find(name)
	if err != nil {
		return
	}
	s.pinning.Lock()
	defer s.pinning.Unlock()
	if state := s.state.Load(); state.Status == OK {
		loop.connected(state.Catalog.Tools)
	}
	s.loop.Store(loop)
	s.update(func(*State) {})
}

// SourceChanged restarts a watched server, if it may run. It does not wait.
func (h *Hub) SourceChanged(name, cause string) {
	s, err := h.find(name)
	if err != nil {
		return
	}
	// A connection from before the change must not be taken for the outcome of this restart.
	s.pinning.Lock()
	defer s.pinning.Unlock()
	s.journal.Print(journal.Patchbay, cause+" changed; restarting")
	loop := s.loop.Load()
	loop.publish(func(watch *Watch) {
		loop.hasFailed = false
		watch.Cause = cause
		watch.Pending = true
	})
	s.restart()
}

// WarnOfWatch sets the warning of a watched server, or with "" clears it.
func (h *Hub) WarnOfWatch(name, warning string) {
	if s, err := h.find(name); err == nil {
		s.loop.Load().publish(func(watch *Watch) { watch.Warning = warning })
		s.update(func(*State) {})
	}
}

func (l *editLoop) report() *Watch {
	if l == nil {
		return nil
	}
	return l.published.Load()
}

// publish replaces the report with a changed copy. It runs change with l.mu locked.
func (l *editLoop) publish(change func(*Watch)) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	watch := *l.published.Load()
	change(&watch)
	l.published.Store(&watch)
}

// connected takes the tools of a new connection, and returns how they differ from the last that worked. A restart by
// hand that changes nothing leaves the report as it is.
func (l *editLoop) connected(tools []tool.Definition) []changes.Change {
	var found []changes.Change
	l.publish(func(watch *Watch) {
		if l.hasConnected {
			l.hasRestarted = true
			found = changes.Compare(l.latest, tools)
		} else {
			l.latest = tools
		}
		if watch.Pending || len(found) > 0 {
			watch.Round++
		}
		// A retry may run an edit before the news of it comes. The restart for that edit then finds nothing more.
		repeatsRetry := watch.Pending && l.cameByRetry && len(found) == 0
		if !repeatsRetry && (watch.Pending || len(found) > 0 || !l.hasConnected) {
			l.previous = l.latest
			watch.IsFirstStart = !l.hasConnected
			watch.Changes = found
		}
		l.cameByRetry = l.hasFailed
		l.hasFailed = false
		if !watch.Pending && len(found) > 0 {
			watch.Cause = ""
		}
		l.hasConnected = true
		l.setLatest(tools)
		watch.Pending = false
		watch.Settled = time.Now()
	})
	return found
}

// relisted brings the comparison up to date, since some servers add tools just after they have connected.
func (l *editLoop) relisted(tools []tool.Definition) {
	l.publish(func(watch *Watch) {
		l.setLatest(tools)
		if watch.Round > 0 {
			watch.Changes = changes.Compare(l.previous, tools)
		}
	})
}

func (l *editLoop) setLatest(tools []tool.Definition) {
	l.latest = tools
	if l.hasRestarted {
		return
	}
	l.first = make(map[string]string, len(tools))
	for _, definition := range tools {
		l.first[definition.Name] = definition.Raw
	}
}

func (l *editLoop) failed() {
	l.publish(func(watch *Watch) {
		l.hasFailed = true
		watch.Settled = time.Now()
	})
}

// takeEdited moves out of drifts the tools that have changed since the watch began, and returns them.
func (l *editLoop) takeEdited(tools []tool.Definition, drifts map[string]trust.Drift) map[string]trust.Drift {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	edited := map[string]trust.Drift{}
	for _, definition := range tools {
		drift, hasDrifted := drifts[definition.Name]
		if hasDrifted && l.hasRestarted && l.first[definition.Name] != definition.Raw {
			edited[definition.Name] = drift
			delete(drifts, definition.Name)
		}
	}
	return edited
}

func describeEdit(change changes.Change) string {
	if change.Breaking {
		return "breaking: " + change.String()
	}
	return change.String()
}
