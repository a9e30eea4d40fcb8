package serve

import (
	"slices"
	"sync"

	"patchbay/internal/agent/threads"
	"patchbay/internal/sys/notify"
)

const (
	// maxLogBytes is how much of the end of a run's stream is kept in memory.
	maxLogBytes = 4 << 20
	// eventOverheadBytes is about what an event takes besides its data.
	eventOverheadBytes = 128
	// maxEventsInRead keeps small what a reader holds while it waits for a slow caller.
	maxEventsInRead = 256
)

// event is one event of a run's stream.
type event struct {
	threads.Event
	// state is the thread that an event with no data stands for. It is nil if the event was read from the store.
	state *threads.State
}

func (e event) size() int {
	return len(e.Data) + eventOverheadBytes
}

// eventLog holds the latest events of a run. The run never waits for a reader, and each reader keeps its own place.
type eventLog struct {
	changed notify.Signal

	mu     sync.Mutex
	events []event
	bytes  int
	lastID int
	// withheldFrom is the id of the first event that readers may not see yet, or 0.
	withheldFrom int
	ended        bool
}

// sendEvent adds an event to a run's stream.
func sendEvent[T any](log *eventLog, name eventName, data T) {
	log.add(event{Event: threads.Event{Name: string(name), Data: encode(data)}})
}

// sendValues adds an event that stands for the whole thread as it is now.
func sendValues(log *eventLog, state *threads.State) {
	// Steps and messages are only ever appended, so the copy can share them.
	snapshot := *state
	snapshot.Open = slices.Clone(state.Open)
	log.add(event{Event: threads.Event{Name: string(valuesEvent), Steps: state.Checkpoint()}, state: &snapshot})
}

func (l *eventLog) add(e event) {
	defer l.changed.Fire()
	l.mu.Lock()
	defer l.mu.Unlock()
	// Room is made first, so that a huge event does not push out those that were added a moment ago.
	for l.bytes > maxLogBytes {
		l.bytes -= l.events[0].size()
		l.events[0] = event{}
		l.events = l.events[1:]
	}
	l.lastID++
	e.ID = l.lastID
	l.events = append(l.events, e)
	l.bytes += e.size()
}

// withhold keeps further events from readers until end.
// A caller may answer a run's last events with a new run at once, so the thread must be free by then.
func (l *eventLog) withhold() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.withheldFrom = l.lastID + 1
}

func (l *eventLog) end() {
	defer l.changed.Fire()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.withheldFrom = 0
	l.ended = true
}

func (l *eventLog) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lastID
}

// logPart is what a reader of a log gets.
type logPart struct {
	events []event
	// dropped means that the next event has left the log.
	dropped bool
	// last means that the run has ended, and that no events follow these.
	last bool
}

// read returns the next few events after an id.
func (l *eventLog) read(after int) logPart {
	l.mu.Lock()
	defer l.mu.Unlock()
	events, kept := l.since(after)
	if !kept {
		return logPart{dropped: true}
	}
	if l.withheldFrom > 0 {
		events = events[:max(0, min(len(events), l.withheldFrom-after-1))]
	}
	count := min(len(events), maxEventsInRead)
	return logPart{events: slices.Clone(events[:count]), last: l.ended && count == len(events)}
}

// storable returns every event after an id, even those that are withheld, and their size.
// It returns none if the first of them has left the log.
func (l *eventLog) storable(after int) (stored []threads.Event, size int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	events, _ := l.since(after)
	for _, e := range events {
		stored = append(stored, e.Event)
		size += e.size()
	}
	return stored, size
}

// since needs the lock to be held.
func (l *eventLog) since(after int) (events []event, kept bool) {
	wanted := max(0, l.lastID-after)
	if wanted > len(l.events) {
		return nil, false
	}
	return l.events[len(l.events)-wanted:], true
}
