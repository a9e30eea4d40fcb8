package serve

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/agent/threads"
	"patchbay/internal/text/jsontext"
)

// maxWriteBytes is how much a follower gathers before it writes.
const maxWriteBytes = 64 << 10

// errEventsGone means that the next event is neither in memory nor in the store.
var errEventsGone = errors.New("some of this run's events are not stored, so its outcome follows in their place")

// streamFollower sends one caller a run's events: from memory if this process has the run, and else from the store.
type streamFollower struct {
	server *server
	run    threads.RunRecord
	// live is nil if the run has ended, or is on another replica.
	live *liveRun
	// lastID is the id of the last event that the caller has had.
	lastID int
	// only holds the events that the caller has asked for, or is nil for all that the run sends.
	only []eventName

	out *longResponse
	// loaded is the thread as it was last read from the store, or nil.
	loaded *threads.State
}

// joinStream sends the events after the Last-Event-ID. With none, or with -1, that is all of them.
func (s *server) joinStream(r request, run threads.RunRecord) error {
	lastID, err := readLastEventID(r.Header.Get("Last-Event-ID"))
	if err != nil {
		return err
	}
	only, err := readEventFilter(r.URL.Query()["stream_mode"])
	if err != nil {
		return err
	}
	follower := streamFollower{server: s, run: run, live: s.live.get(run.ID), lastID: lastID, only: only}
	follower.respond(r)
	return nil
}

func readLastEventID(header string) (int, error) {
	if header == "" || header == "-" {
		return 0, nil
	}
	id, err := strconv.Atoi(header)
	if err != nil || id < -1 || id > math.MaxInt32 {
		return 0, invalid("Last-Event-ID must be the id of one of this run's events, or -1 for all of them")
	}
	return max(id, 0), nil
}

// readEventFilter takes modes, each of which may be a JSON list of them, and returns the names of their events.
func readEventFilter(asked []string) ([]eventName, error) {
	var modes []string
	for _, value := range asked {
		if strings.HasPrefix(value, "[") {
			modes = append(modes, jsontext.Strings(gjson.Parse(value))...)
		} else if value != "" {
			modes = append(modes, value)
		}
	}
	if len(modes) == 0 {
		return nil, nil
	}
	if _, err := readStreamModes(gjson.ParseBytes(encode(modes))); err != nil {
		return nil, err
	}
	names := []eventName{metadataEvent, noticeEvent, errorEvent}
	for _, mode := range modes {
		names = append(names, eventName(strings.TrimSuffix(mode, "-tuple")))
	}
	return names, nil
}

func (f *streamFollower) respond(r request) {
	locateRun(r, f.run, "/stream")
	f.out = startLongResponse(r.response, "text/event-stream", ": heartbeat\n\n")
	defer f.out.close()
	var err error
	if f.live != nil {
		err = f.followLog(r.Context())
	} else {
		err = f.followStore(r.Context())
	}
	if errors.Is(err, errEventsGone) {
		err = f.sendOutcome(r.Context())
	}
	if err != nil {
		f.server.breakOff(r, f.out, f.run, err)
	}
}

// followLog sends the events of a run of this process. A caller who falls behind the log is served from the store.
func (f *streamFollower) followLog(ctx context.Context) error {
	for {
		changed := f.live.log.changed.Next()
		part := f.live.log.read(f.lastID)
		if part.dropped {
			return f.followStore(ctx)
		}
		if err := f.send(ctx, part.events); err != nil || part.last {
			return err
		}
		if len(part.events) > 0 {
			continue
		}
		if err := await(ctx, changed); err != nil {
			return err
		}
	}
}

// followStore sends the stored events until the run has ended.
func (f *streamFollower) followStore(ctx context.Context) error {
	for {
		// The record is read before the events, so if it says that the run has ended, they are all there.
		if err := f.sendStored(ctx); err != nil {
			return err
		}
		if f.run.Status != threads.RunUnderWay {
			break
		}
		run, err := f.server.pollRun(ctx, f.run)
		if errors.Is(err, threads.ErrNoRun) {
			return errEventsGone
		}
		if err != nil {
			return err
		}
		f.run = run
	}
	if f.run.Lost {
		return f.sendOutcome(ctx)
	}
	if f.lastID < f.run.EventCount {
		return errEventsGone
	}
	return nil
}

// sendStored sends the events that are in the store by now.
func (f *streamFollower) sendStored(ctx context.Context) error {
	for {
		stored, err := f.server.Store.EventsAfter(ctx, f.run.ID, f.lastID)
		if err != nil || len(stored) == 0 {
			return err
		}
		if stored[0].ID != f.lastID+1 {
			return errEventsGone
		}
		events := make([]event, len(stored))
		for i := range stored {
			events[i].Event = stored[i]
		}
		if err := f.send(ctx, events); err != nil {
			return err
		}
	}
}

// sendOutcome stands in for events that are gone. It sends the thread as the run left it, and the run's failure.
// These events have no ids, since they are not part of the run's stream.
func (f *streamFollower) sendOutcome(ctx context.Context) error {
	if !f.run.Lost {
		f.out.write(appendEvent(nil, noticeEvent, encode(notice{Message: errEventsGone.Error()}), 0))
	}
	state, report, err := f.awaitOutcome(ctx)
	if err != nil {
		return err
	}
	var text []byte
	if len(state.Steps) > 0 {
		text = appendEvent(text, valuesEvent, encode(wholeValuesOf(f.run.Thread, state)), 0)
	}
	if report.Failure != nil {
		last := report.Failure.asEvent()
		text = appendEvent(text, eventName(last.Name), last.Data, 0)
	}
	f.out.write(text)
	return nil
}

// awaitOutcome prefers the run in memory, because a temporary thread leaves the store as its run ends.
func (f *streamFollower) awaitOutcome(ctx context.Context) (*threads.State, runReport, error) {
	if f.live == nil {
		return f.server.awaitOutcome(ctx, f.run)
	}
	if err := await(ctx, f.live.done); err != nil {
		return nil, runReport{}, err
	}
	return f.live.run.State, f.live.report, nil
}

func (f *streamFollower) send(ctx context.Context, events []event) error {
	var text []byte
	for _, e := range events {
		f.lastID = e.ID
		name := eventName(e.Name)
		if f.only != nil && !slices.Contains(f.only, name) {
			continue
		}
		data, err := f.dataOf(ctx, e)
		if err != nil {
			return err
		}
		text = appendEvent(text, name, data, e.ID)
		if len(text) > maxWriteBytes {
			f.out.write(text)
			text = text[:0]
		}
	}
	if len(text) > 0 {
		f.out.write(text)
	}
	// A write that fails ends the request's context.
	return ctx.Err()
}

func (f *streamFollower) dataOf(ctx context.Context, e event) ([]byte, error) {
	if e.Data != nil {
		return e.Data, nil
	}
	if e.state != nil {
		return encode(wholeValuesOf(f.run.Thread, e.state)), nil
	}
	if f.loaded == nil || len(f.loaded.Log) < e.Steps {
		loaded, err := f.server.loadSteps(ctx, f.run.Thread)
		if err != nil {
			return nil, err
		}
		f.loaded = loaded
	}
	if len(f.loaded.Log) < e.Steps {
		return nil, errEventsGone
	}
	return encode(wholeValuesOf(f.run.Thread, f.loaded.At(e.Steps))), nil
}

// appendEvent writes a server-sent event. An id of 0 is left out.
func appendEvent(text []byte, name eventName, data []byte, id int) []byte {
	text = fmt.Appendf(text, "event: %s\ndata: %s\n", name, data)
	if id > 0 {
		text = fmt.Appendf(text, "id: %d\n", id)
	}
	return append(text, '\n')
}
