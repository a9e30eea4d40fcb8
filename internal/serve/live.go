package serve

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"patchbay/internal/agent"
	"patchbay/internal/agent/threads"
)

const (
	// saveInterval is how often the new events of all runs are stored, in one transaction.
	saveInterval = 250 * time.Millisecond
	// maxSavedBytes is how much of one run's stream is stored.
	maxSavedBytes = 16 << 20
)

// liveRun is a run that is under way in this process.
type liveRun struct {
	run     *agent.Run
	record  threads.RunRecord
	options runOptions
	log     eventLog
	stream  streamReporter
	// done is closed when the run has ended and its thread is free. Only then may others read ending and report.
	done   chan struct{}
	ending threads.Ending
	report runReport

	// mu guards the fields below it, which say how much of the log is in the store.
	mu         sync.Mutex
	savedID    int
	savedBytes int
}

// observe takes each event of the agent.
func (live *liveRun) observe(event agent.Event) {
	if event.Notice != "" {
		live.report.Notices = append(live.report.Notices, event.Notice)
	}
	live.stream.report(event)
}

// unsaved returns the events that are due to be stored, and their size.
func (live *liveRun) unsaved() ([]threads.Event, int) {
	live.mu.Lock()
	defer live.mu.Unlock()
	if !live.options.Resumable || live.savedBytes >= maxSavedBytes {
		return nil, 0
	}
	return live.log.storable(live.savedID)
}

func (live *liveRun) markSaved(events []threads.Event, size int) {
	live.mu.Lock()
	defer live.mu.Unlock()
	live.savedID = events[len(events)-1].ID
	live.savedBytes += size
}

// liveRuns holds the runs that are under way in this process. Its zero value is ready.
type liveRuns struct {
	mu   sync.Mutex
	byID map[string]*liveRun
}

func (l *liveRuns) add(live *liveRun) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byID == nil {
		l.byID = map[string]*liveRun{}
	}
	l.byID[live.record.ID] = live
}

func (l *liveRuns) remove(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byID, id)
}

// get returns nil for a run that has ended, or that another process has.
func (l *liveRuns) get(id string) *liveRun {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byID[id]
}

func (l *liveRuns) all() []*liveRun {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.byID))
}

// wait returns when the runs that are under way have ended, or ctx has. No request waits for a background run.
func (l *liveRuns) wait(ctx context.Context) {
	for _, live := range l.all() {
		select {
		case <-live.done:
		case <-ctx.Done():
		}
	}
}

// saveEvents stores what the resumable runs have added to their logs. After a failure the next call tries again.
func (s *server) saveEvents(ctx context.Context) {
	eventsByRun := map[string][]threads.Event{}
	sizes := map[*liveRun]int{}
	for _, live := range s.live.all() {
		if events, size := live.unsaved(); len(events) > 0 {
			eventsByRun[live.record.ID] = events
			sizes[live] = size
		}
	}
	if len(eventsByRun) == 0 {
		return
	}
	if err := s.Store.SaveEvents(ctx, eventsByRun); err != nil {
		if ctx.Err() == nil {
			slog.Warn("cannot store the events of runs", "error", err)
		}
		return
	}
	for live, size := range sizes {
		live.markSaved(eventsByRun[live.record.ID], size)
	}
}
