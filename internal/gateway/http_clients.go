package gateway

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"patchbay/mcp"
)

// clientLimits bounds what the clients of one listener hold.
type clientLimits struct {
	// awake is how many clients may have servers at once.
	awake int
	// known is how many clients are remembered, awake or not. An editor stays open for days, and many never start a
	// second session, so a session outlasts its servers.
	known int
	// idle is how long a client keeps its servers with no request and no stream open.
	idle time.Duration
	// gone takes the place of idle for a client that seems to have left. It allows for opening the stream again.
	gone time.Duration
}

// minStreamTimeout is less than the silence after which any known client gives its stream up, and stays connected.
const minStreamTimeout = time.Minute

func defaultClientLimits() clientLimits {
	return clientLimits{awake: 32, known: 1000, idle: 30 * time.Minute, gone: 30 * time.Second}
}

// clientKey tells HTTP clients apart. It has either a session or a name.
type clientKey struct {
	session string
	// name is from the URL of a client that has no session.
	name string
	// only is from the URL too.
	only serverChoice
}

// httpClient is one client over HTTP, with a Gateway and a branch of the Hub that serve no other.
type httpClient struct {
	key     clientKey
	hub     *mcp.Hub
	handler http.Handler
	// stop ends the Gateway and all that it owns.
	stop context.CancelFunc

	// The lock of httpClients guards the rest.
	// requests counts those that are open, which includes streams.
	requests  int
	lastSeen  time.Time
	idleTimer *time.Timer
	resting   bool
	// seemsGone means that its last act was to close its stream. Many clients leave so, and never end their session.
	seemsGone bool
	// resumed is when the client last got its servers back.
	resumed time.Time
}

// hasProcess reports whether a local server runs for the client, and so may hold state.
func (c *httpClient) hasProcess() bool {
	return slices.ContainsFunc(c.hub.States(), func(state *mcp.State) bool {
		return state.Status == mcp.OK && state.Info.PID != 0
	})
}

// httpClients holds the clients of one listener, and stops the servers of those that have gone quiet.
type httpClients struct {
	limits clientLimits
	// open makes all that a new client needs.
	open func(clientKey) *httpClient

	mu    sync.Mutex
	byKey map[clientKey]*httpClient
}

// enter counts a request as open, until leave. It refuses an unknown client, unless mayBeNew.
func (all *httpClients) enter(key clientKey, mayBeNew bool) (*httpClient, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	c := all.byKey[key]
	if c == nil && !mayBeNew {
		return nil, errUnknownSession
	}
	if c == nil || c.resting {
		if err := all.makeRoomToWake(); err != nil {
			return nil, err
		}
	}
	if c == nil {
		all.forgetOldestIfFull()
		c = all.open(key)
		all.byKey[key] = c
	}
	if c.resting {
		c.resting = false
		c.resumed = time.Now()
		c.hub.Resume()
	}
	c.requests++
	return c, nil
}

// awaitServers gives a client that has just come back the same time to connect as a new one has.
func (all *httpClients) awaitServers(ctx context.Context, c *httpClient) {
	all.mu.Lock()
	deadline := c.resumed.Add(listTimeout)
	all.mu.Unlock()
	if time.Now().After(deadline) {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	// A server that takes longer is announced once it has connected.
	_ = c.hub.Settle(ctx)
}

// leave ends a request. After the client's last one, its idle time begins.
func (all *httpClients) leave(c *httpClient, r *http.Request) {
	all.mu.Lock()
	defer all.mu.Unlock()
	c.requests--
	closedStream := r.Method == http.MethodGet && r.Context().Err() != nil
	c.seemsGone = closedStream && time.Since(c.lastSeen) < minStreamTimeout
	c.lastSeen = time.Now()
	if c.requests > 0 || all.byKey[c.key] != c {
		return
	}
	if c.idleTimer != nil {
		c.idleTimer.Reset(all.idleLimit(c))
		return
	}
	c.idleTimer = time.AfterFunc(all.idleLimit(c), func() { all.restIfIdle(c) })
}

// idleLimit is how long a client may be quiet. The caller holds the lock.
func (all *httpClients) idleLimit(c *httpClient) time.Duration {
	if c.seemsGone {
		return all.limits.gone
	}
	return all.limits.idle
}

func (all *httpClients) restIfIdle(c *httpClient) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if c.requests == 0 && time.Since(c.lastSeen) >= all.idleLimit(c) {
		c.rest()
	}
}

// rest stops the client's servers, and keeps its session. The caller holds the lock of httpClients.
func (c *httpClient) rest() {
	c.resting = true
	c.hub.Rest()
}

// makeRoomToWake lets one more client have servers. It stops no process of a client that may still count on its state.
// The caller holds the lock.
func (all *httpClients) makeRoomToWake() error {
	awake := 0
	for _, c := range all.byKey {
		if !c.resting {
			awake++
		}
	}
	if awake < all.limits.awake {
		return nil
	}
	spare := all.oldest(func(c *httpClient) bool {
		return !c.resting && c.requests == 0 && (c.seemsGone || !c.hasProcess())
	})
	if spare == nil {
		const format = "patchbay already runs servers for %d clients, which is its limit. Close one of them; " +
			"one that left without ending its session counts until it has been quiet for %.0f minutes"
		return fmt.Errorf(format, awake, all.limits.idle.Minutes())
	}
	spare.rest()
	return nil
}

// forgetOldestIfFull drops a client that rests. The caller holds the lock.
func (all *httpClients) forgetOldestIfFull() {
	if len(all.byKey) < all.limits.known {
		return
	}
	if c := all.oldest(func(c *httpClient) bool { return c.resting }); c != nil {
		all.drop(c)
	}
}

// oldest returns the client that has been quiet for longest among those that fit, or nil. The caller holds the lock.
func (all *httpClients) oldest(fits func(*httpClient) bool) *httpClient {
	var oldest *httpClient
	for _, c := range all.byKey {
		if fits(c) && (oldest == nil || c.lastSeen.Before(oldest.lastSeen)) {
			oldest = c
		}
	}
	return oldest
}

func (all *httpClients) has(key clientKey) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byKey[key] != nil
}

// end stops a client's servers and forgets it.
func (all *httpClients) end(key clientKey) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if c, found := all.byKey[key]; found {
		all.drop(c)
	}
}

func (all *httpClients) endAll() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, c := range all.byKey {
		all.drop(c)
	}
}

// drop forgets a client, and does not wait for its servers to stop. The caller holds the lock.
func (all *httpClients) drop(c *httpClient) {
	delete(all.byKey, c.key)
	if c.idleTimer != nil {
		c.idleTimer.Stop()
	}
	c.stop()
}
