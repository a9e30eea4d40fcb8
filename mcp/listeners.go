package mcp

import (
	"context"
	"maps"
	"slices"
	"sync"

	"patchbay/mcp/journal"
	"patchbay/mcp/link"
)

// listeners is who waits for the logs and the resource updates of a Hub's servers. Its zero value is ready.
type listeners struct {
	logs lockedSet[*LogListener]

	mu       sync.Mutex
	byServer map[string]*subscribers
}

func (l *listeners) subscribersOf(server string) *subscribers {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byServer == nil {
		l.byServer = map[string]*subscribers{}
	}
	if l.byServer[server] == nil {
		l.byServer[server] = &subscribers{}
	}
	return l.byServer[server]
}

// restoreListeners asks a new link for the logs and the updates that the Hub's listeners wait for.
func (s *server) restoreListeners(ctx context.Context, l *link.Link) {
	if slices.ContainsFunc(s.hub.listeners.logs.list(), (*LogListener).wantsDebug) {
		askForDebugLogs(ctx, l)
	}
	for _, uri := range s.hub.listeners.subscribersOf(s.name).uris() {
		if err := l.Follow(ctx, uri, true); err != nil {
			s.journal.Print(journal.Patchbay, "cannot subscribe to "+uri+" again: "+err.Error())
		}
	}
}

// lockedSet is a set that is safe for concurrent use. Its zero value is ready.
type lockedSet[T comparable] struct {
	mu      sync.Mutex
	members map[T]struct{}
}

func (s *lockedSet[T]) add(member T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members == nil {
		s.members = map[T]struct{}{}
	}
	s.members[member] = struct{}{}
}

func (s *lockedSet[T]) remove(member T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.members, member)
}

func (s *lockedSet[T]) list() []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.members))
}
