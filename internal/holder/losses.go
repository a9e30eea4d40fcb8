package holder

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"patchbay/internal/settings"
	"patchbay/internal/text/jsontext"
	"patchbay/mcp/shared"
)

const (
	maxLosses = 256
	// predecessorTimeout is a little longer than the watchdog of a killed holder takes to end its servers.
	predecessorTimeout      = 3500 * time.Millisecond
	predecessorPollInterval = 10 * time.Millisecond
)

// loss is a process that has started, and has not been ended in order.
type loss struct {
	Name string `json:"name"`
	// Place is a digest of where it ran. The rest of a launch may hold secrets.
	Place string `json:"place"`
	// PID is 0 once the process is known to be gone.
	PID int `json:"pid,omitempty"`
}

func lossOf(launch shared.Launch, pid int) loss {
	place := jsontext.Digest(jsontext.List([]string{launch.Dir, launch.Root}))
	return loss{Name: launch.Name, Place: place, PID: pid}
}

func (l loss) isOf(launch shared.Launch) bool { return l == lossOf(launch, l.PID) }

// losses knows which servers have lost their state. It stores the running ones as lost too, since a holder that is
// killed gets no chance to.
type losses struct {
	record settings.Record[[]loss]

	mu      sync.Mutex
	lost    []loss
	running []runningProcess
	unsaved bool
}

type runningProcess struct {
	launch shared.Launch
	pid    int
}

func loadLosses(home settings.Home) *losses {
	record := settings.Record[[]loss]{Path: home.StatePath("shared", "processes.json")}
	lost, err := record.Load()
	if err != nil {
		slog.Debug("cannot read which shared servers were lost", "error", err)
	}
	return &losses{record: record, lost: lost}
}

// awaitPredecessor reports whether the last process of a launch was lost. It first waits for that to go, since it may
// hold a port or a lock.
func (l *losses) awaitPredecessor(ctx context.Context, launch shared.Launch) bool {
	l.mu.Lock()
	lost := slices.Clone(l.lost)
	l.mu.Unlock()
	lost = slices.DeleteFunc(lost, func(old loss) bool { return !old.isOf(launch) })

	ctx, cancel := context.WithTimeout(ctx, predecessorTimeout)
	defer cancel()
	for ctx.Err() == nil && slices.ContainsFunc(lost, loss.stillRuns) {
		time.Sleep(predecessorPollInterval)
	}
	return len(lost) > 0
}

// stillRuns sends signal 0, which only checks that the process exists.
func (l loss) stillRuns() bool {
	if l.PID <= 0 {
		return false
	}
	process, err := os.FindProcess(l.PID)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return process.Signal(syscall.Signal(0)) == nil
}

// add notes a process that has begun to work. It now has the task of telling of its predecessor's loss.
func (l *losses) add(launch shared.Launch, pid int) {
	l.change(func() {
		l.lost = slices.DeleteFunc(l.lost, func(old loss) bool { return old.isOf(launch) })
		l.running = append(l.running, runningProcess{launch: launch, pid: pid})
	})
}

// settle notes that a process is gone, and whether its next caller must be told.
func (l *losses) settle(launch shared.Launch, wasLost bool) {
	l.change(func() {
		l.running = slices.DeleteFunc(l.running, func(p runningProcess) bool { return p.launch.Equal(launch) })
		if wasLost {
			l.lost = append(l.lost, lossOf(launch, 0))
		}
	})
}

// forget drops the losses of a name, or all of them for "".
func (l *losses) forget(name string) {
	l.change(func() {
		l.lost = slices.DeleteFunc(l.lost, func(old loss) bool { return name == "" || old.Name == name })
	})
}

func (l *losses) stopSaving() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsaved = true
}

func (l *losses) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	l.lost = l.lost[max(0, len(l.lost)-maxLosses):]
	if l.unsaved {
		return
	}
	all := append([]loss{}, l.lost...)
	for _, p := range l.running {
		all = append(all, lossOf(p.launch, p.pid))
	}
	if err := l.record.Update(func(stored *[]loss) { *stored = all }); err != nil {
		// Only a notice is lost by this, so the servers run all the same.
		slog.Debug("cannot store which shared servers run", "error", err)
	}
}
