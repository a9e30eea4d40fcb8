package mcp

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"patchbay/mcp/link"
)

// courtesyTimeout bounds a request whose outcome nobody needs, such as one that ends a subscription.
const courtesyTimeout = 2 * time.Second

// subscriber is one holder of a subscription to a resource.
type subscriber struct {
	uri     string
	updated func(uri string)
}

// subscribers holds those of one server. They are kept by the server's name, so they outlast a change of its entry.
type subscribers struct {
	// changing is held while the server is told of a change, so that a first subscription cannot overtake a last end.
	changing sync.Mutex
	all      lockedSet[*subscriber]
}

// uris lists each resource that has a subscriber, once.
func (s *subscribers) uris() []string {
	uris := map[string]bool{}
	for _, one := range s.all.list() {
		uris[one.uri] = true
	}
	return slices.Sorted(maps.Keys(uris))
}

func (s *subscribers) has(uri string) bool {
	return slices.ContainsFunc(s.all.list(), func(one *subscriber) bool { return one.uri == uri })
}

func (s *subscribers) notify(uri string) {
	for _, one := range s.all.list() {
		if isWithin(uri, one.uri) {
			one.updated(uri)
		}
	}
}

// isWithin reports whether a URI is the subscribed one or a part of it, since a server may announce either.
func isWithin(uri, subscribed string) bool {
	const separators = "/#?"
	rest, found := strings.CutPrefix(uri, subscribed)
	if !found {
		return false
	}
	return rest == "" || strings.HasSuffix(subscribed, "/") || strings.ContainsAny(rest[:1], separators)
}

// Subscribe calls updated, which must not block, whenever a resource or a part of it changes. That lasts across
// restarts, until stop is called. The server is told only of a resource's first subscriber, and when its last has gone.
func (h *Hub) Subscribe(
	ctx context.Context, caller Caller, server, uri string, updated func(uri string),
) (stop func(), err error) {
	s, err := h.find(server)
	if err != nil {
		return nil, err
	}
	present := h.listeners.subscribersOf(server)
	present.changing.Lock()
	defer present.changing.Unlock()

	added := &subscriber{uri: uri, updated: updated}
	isFirst := !present.has(uri)
	err = s.request(ctx, caller.routine(), resendAlways, func(ctx context.Context, conn connection) error {
		// An update may come before the reply does.
		present.all.add(added)
		if !isFirst {
			return nil
		}
		return conn.link.Follow(ctx, uri, true)
	})
	if err != nil {
		present.all.remove(added)
		return nil, err
	}
	return func() { h.unsubscribe(server, added) }, nil
}

// unsubscribe starts no server, since one that is not running has no subscriptions.
func (h *Hub) unsubscribe(server string, leaving *subscriber) {
	present := h.listeners.subscribersOf(server)
	present.all.remove(leaving)
	present.changing.Lock()
	defer present.changing.Unlock()

	s, err := h.find(server)
	if err != nil || present.has(leaving.uri) {
		return
	}
	conn, phase := s.current()
	if _, followed := conn.state.Followed[leaving.uri]; followed || phase != phaseConnected {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), courtesyTimeout)
	defer cancel()
	// If this fails the server sends updates that nobody gets.
	_ = conn.link.Follow(ctx, leaving.uri, false)
}

// WakeSubscribed starts each idle server that has subscribers, as one is after its entry has changed. It does not wait.
func (h *Hub) WakeSubscribed(ctx context.Context) {
	for _, state := range h.States() {
		if state.Status == Idle && !state.wasStopped && h.hasSubscribers(state.Name) {
			// A failure shows in the server's state.
			go func() { _ = h.Await(ctx, state.Name) }()
		}
	}
}

func (h *Hub) hasSubscribers(server string) bool {
	return len(h.listeners.subscribersOf(server).all.list()) > 0
}

// follow is Link.Follow that leaves a subscription alone while it has subscribers.
func (s *server) follow(ctx context.Context, l *link.Link, uri string, follow bool) error {
	if s.hub.listeners.subscribersOf(s.name).has(uri) {
		return nil
	}
	return l.Follow(ctx, uri, follow)
}
