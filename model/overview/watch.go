package overview

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/presence"
	"patchbay/internal/sys/footprint"
	"patchbay/mcp/activity"
	"patchbay/model/screen"
)

const (
	// firstLookDelay lets the servers' listing go first, and spares the work when the person only passes by.
	firstLookDelay = 120 * time.Millisecond
	lookInterval   = 200 * time.Millisecond
	// clientsInterval is how often the clients are read. A gateway that is killed causes no event to wait for.
	clientsInterval = time.Second

	// firstMeasureDelay merges the starts of several servers into one measurement.
	firstMeasureDelay = 300 * time.Millisecond
	measureInterval   = 5 * time.Second
	// measureRest times its own duration follows a measurement, which keeps it cheap among thousands of processes.
	measureRest        = 500
	maxMeasureInterval = time.Minute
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
	// Measure is nil on a system where memory cannot be measured.
	Measure func(ctx context.Context, roots []int) map[int]footprint.Usage
}

// Visibility tells the Overview that it has come into view, or has left it.
type Visibility struct {
	InView bool
}

// task is a chain of commands, each started by the outcome of the last. Outcomes name their task, so that those of
// one that has been stopped can be ignored.
type task struct {
	ctx    context.Context
	cancel context.CancelFunc
}

func newTask(parent context.Context) *task {
	ctx, cancel := context.WithCancel(parent)
	return &task{ctx: ctx, cancel: cancel}
}

func (t *task) stop() screen.Effects {
	if t == nil {
		return nil
	}
	return screen.Do(t.cancel)
}

// pause waits, and reports whether the task goes on.
func (t *task) pause(delay time.Duration) bool {
	select {
	case <-time.After(delay):
		return true
	case <-t.ctx.Done():
		return false
	}
}

// news is what one look found. It also carries what the next look needs.
type news struct {
	task     *task
	follower *activity.Follower
	register Register

	at    time.Time
	calls activity.Update
	// failure says why the calls could not be read, or is "".
	failure string
	clients []presence.Client
	// clientsRead is when the clients were last read.
	clientsRead time.Time
}

// first is the command for the first look, whose calls replace any that are shown.
func (n news) first() tea.Msg {
	if !n.task.pause(firstLookDelay) {
		return nil
	}
	found := n.look()
	found.calls.Cleared = true
	return found
}

// next is the command that waits for something to change, so that an idle panel draws nothing.
func (n news) next() tea.Msg {
	for n.task.pause(lookInterval) {
		found := n.look()
		if found.differsFrom(n) {
			return found
		}
		n = found
	}
	return nil
}

func (n news) look() news {
	n.at = time.Now()
	update, err := n.follower.Poll()
	n.calls = update
	n.failure = ""
	if err != nil {
		n.failure = err.Error()
	}
	if n.at.Sub(n.clientsRead) >= clientsInterval {
		n.clients = n.register.Clients()
		n.clientsRead = n.at
	}
	return n
}

func (n news) differsFrom(last news) bool {
	hasCalls := n.calls.Cleared || len(n.calls.Records) > 0
	sameClients := slices.EqualFunc(n.clients, last.clients, presence.Client.Equal)
	return hasCalls || !sameClients || n.failure != last.failure || !isSameDay(n.at, last.at)
}

// measured brings the memory of each process tree, by its root.
type measured struct {
	task   *task
	usages map[int]footprint.Usage
	took   time.Duration
}

func (m *Model) setVisibility(inView bool) screen.Effects {
	effects := m.watching.stop().And(m.measuring.stop())
	m.watching = nil
	m.measuring = nil
	m.roots = nil
	if !inView {
		return effects
	}
	m.watching = newTask(m.services.Context)
	start := news{task: m.watching, follower: m.services.Calls.Follow(keptCalls), register: m.services.Register}
	return effects.And(screen.Run(start.first))
}

func (m *Model) takeNews(found news) screen.Effects {
	if found.task != m.watching {
		return nil
	}
	m.now = found.at
	m.clients = found.clients
	m.feed.take(found.calls, found.failure)
	return screen.Run(found.next)
}

// followProcesses starts measuring afresh if other processes run than are being measured.
func (m *Model) followProcesses() screen.Effects {
	if m.watching == nil || m.services.Measure == nil {
		return nil
	}
	roots := distinctPIDs(append(processesOf(m.clients), presence.ProcessesOf(m.snapshot)...))
	if slices.Equal(roots, m.roots) {
		return nil
	}
	effects := m.measuring.stop()
	m.roots = roots
	m.measuring = nil
	if len(roots) == 0 {
		return effects
	}
	m.measuring = newTask(m.watching.ctx)
	return effects.And(m.measureAfter(firstMeasureDelay))
}

func (m *Model) takeMeasured(msg measured) screen.Effects {
	if msg.task != m.measuring {
		return nil
	}
	m.usages = msg.usages
	return m.measureAfter(min(max(measureInterval, msg.took*measureRest), maxMeasureInterval))
}

func (m Model) measureAfter(delay time.Duration) screen.Effects {
	return screen.Run(func() tea.Msg {
		if !m.measuring.pause(delay) {
			return nil
		}
		began := time.Now()
		usages := m.services.Measure(m.measuring.ctx, m.roots)
		return measured{task: m.measuring, usages: usages, took: time.Since(began)}
	})
}
