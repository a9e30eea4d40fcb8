package overview

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/presence"
	"patchbay/internal/sys/footprint"
	"patchbay/internal/sys/notify"
	"patchbay/internal/sys/watch"
	"patchbay/mcp/activity"
	"patchbay/model/screen"
)

const (
	// settleTimeout is how long a slow server may keep the first look waiting.
	settleTimeout = 3 * time.Second
	// lookRest keeps a flood of calls to a few frames a second.
	lookRest = 200 * time.Millisecond
	// pollInterval is for what causes no event: a gateway that is killed, or any change if files cannot be watched.
	pollInterval = 3 * time.Second
	// quietInterval catches the change of the day, and what another machine writes to a shared home.
	quietInterval = time.Minute
)

// Register tells which clients are connected.
type Register interface {
	Clients() []presence.Client
}

// Services is what the Overview reads beside its snapshots. It does so only while it is in view.
type Services struct {
	// Context ends when the panel quits.
	Context  context.Context
	Calls    activity.Store
	Register Register
	// RegisterDir is the folder that changes when a client comes or goes.
	RegisterDir string
	// Settle waits until no server is starting.
	Settle func(ctx context.Context) error
	// Measure is nil on a system where memory cannot be measured.
	Measure func(ctx context.Context, roots []int) map[int]footprint.Usage
}

// Visibility tells the Overview that it has come into view, or has left it.
type Visibility struct {
	InView bool
}

// watcher reads the calls and the clients when their folders change, so that an idle panel sleeps.
type watcher struct {
	*task
	services Services
	follower *activity.Follower
	// changed holds a signal while there is a change that has not been read.
	changed chan struct{}
}

// news is what one look found.
type news struct {
	watcher *watcher
	at      time.Time
	calls   activity.Update
	// failure says why the calls could not be read, or is "".
	failure string
	clients []presence.Client
}

func (m *Model) setVisibility(inView bool) screen.Effects {
	var effects screen.Effects
	if m.watching != nil {
		// That stops the measuring too, whose context lies within this one.
		effects = m.watching.stop()
	}
	m.watching = nil
	m.meter = meter{}
	if !inView {
		return effects
	}
	w := &watcher{
		task:     newTask(m.services.Context),
		services: m.services,
		follower: m.services.Calls.Follow(keptCalls),
		changed:  make(chan struct{}, 1),
	}
	m.watching = w
	isStarting := !m.feed.isRead
	return effects.And(screen.Do(func() { w.run(isStarting) })).And(screen.Run(w.firstNews))
}

// run signals once at its start, and then at each change. While the panel is starting, the servers go first.
func (w *watcher) run(isStarting bool) {
	if isStarting {
		ctx, cancel := context.WithTimeout(w.ctx, settleTimeout)
		// A slower server need not be waited for.
		_ = w.services.Settle(ctx)
		cancel()
	}
	folders := func() []string { return []string{w.services.Calls.Dir, w.services.RegisterDir} }
	if err := watch.Run(w.ctx, folders, w.signal); err == nil {
		return
	}
	// The system has no watch to spare.
	w.signal()
	for w.pause(pollInterval) {
		w.signal()
	}
}

func (w *watcher) signal() { notify.Poke(w.changed) }

// firstNews is the command for the first look, whose calls replace any that are shown.
func (w *watcher) firstNews() tea.Msg {
	if !w.pauseUnless(w.changed, quietInterval) {
		return nil
	}
	found := w.look()
	found.calls.Cleared = true
	return found
}

// next is the command that waits for something to differ, so that an idle panel draws nothing.
func (n news) next() tea.Msg {
	w := n.watcher
	for w.pause(lookRest) && w.pauseUnless(w.changed, n.longestWait()) {
		if found := w.look(); found.differsFrom(n) {
			return found
		}
	}
	return nil
}

func (n news) longestWait() time.Duration {
	if len(n.clients) > 0 || n.failure != "" {
		return pollInterval
	}
	return quietInterval
}

func (w *watcher) look() news {
	update, err := w.follower.Poll()
	found := news{watcher: w, at: time.Now(), calls: update, clients: w.services.Register.Clients()}
	if err != nil {
		found.failure = err.Error()
	}
	return found
}

func (n news) differsFrom(last news) bool {
	hasCalls := n.calls.Cleared || len(n.calls.Records) > 0
	sameClients := slices.EqualFunc(n.clients, last.clients, presence.Client.Equal)
	return hasCalls || !sameClients || n.failure != last.failure || !isSameDay(n.at, last.at)
}

func (m *Model) takeNews(found news) screen.Effects {
	if found.watcher != m.watching {
		return nil
	}
	m.now = found.at
	m.clients = found.clients
	m.feed.take(found.calls, found.failure)
	effects := screen.Run(found.next)
	if len(found.calls.Records) > 0 {
		return effects.And(m.measureAfterCall())
	}
	return effects
}
