package threads_test

import (
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"patchbay/internal/agent/llm"
	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
)

// takeThread leases a thread, and returns the record that its run would have.
func takeThread(t *testing.T, store *threads.Store, thread, owner string) (*threads.Lease, threads.RunRecord) {
	record := threads.RunRecord{ID: uuid.NewString(), Thread: thread, Owner: owner, Options: "{}", Created: time.Now()}
	lease, err := store.Lease(Context(t), thread, record.ID)
	Must(t, err)
	return lease, record
}

func beginRun(t *testing.T, store *threads.Store, thread, owner string) (*threads.Lease, string) {
	lease, record := takeThread(t, store, thread, owner)
	Must(t, lease.Record(Context(t), record, nil))
	return lease, record.ID
}

func endRun(lease *threads.Lease, ending threads.Ending) {
	ending.Status = threads.RunSucceeded
	lease.End(ending)
	lease.Release(threads.Idle)
}

func eventsFromTo(first, last int) []threads.Event {
	var events []threads.Event
	for id := first; id <= last; id++ {
		events = append(events, threads.Event{ID: id, Name: "messages", Data: json.RawMessage(`"a\u0000"`)})
	}
	return events
}

func eventsAfter(t *testing.T, store *threads.Store, run string, id int) []threads.Event {
	events, err := store.EventsAfter(Context(t), run, id)
	Must(t, err)
	return events
}

func (p twoProcesses) testRunRecords(t *testing.T) {
	thread := create(t, p.one, threads.Scope{Served: true})
	lease, succeeded := beginRun(t, p.one, thread, "records")
	endRun(lease, threads.Ending{Usage: llm.Usage{Input: 3, Output: 4}, Steps: 2, Report: "{}"})
	lease, lost := beginRun(t, p.one, thread, "records")
	lease.Release(threads.AsBefore)
	lease, running := beginRun(t, p.one, thread, "records")
	defer lease.Release(threads.AsBefore)

	run, err := p.other.GetRun(Context(t), succeeded)
	Must(t, err)
	Equal(t, run.Usage, llm.Usage{Input: 3, Output: 4})
	for status, want := range map[threads.RunStatus][]string{
		"":                   {running, lost, succeeded},
		threads.RunUnderWay:  {running},
		threads.RunFailed:    {lost},
		threads.RunSucceeded: {succeeded},
	} {
		runs, err := p.other.ListRuns(Context(t), threads.RunQuery{Thread: thread, Status: status, Limit: 10})
		Must(t, err)
		var ids []string
		for _, run := range runs {
			ids = append(ids, run.ID)
			Equal(t, run.Lost, run.ID == lost)
		}
		Equal(t, ids, want)
	}
}

func (p twoProcesses) testEvents(t *testing.T) {
	thread := create(t, p.one, threads.Scope{Served: true})
	lease, run := beginRun(t, p.one, thread, "events")
	Must(t, p.one.SaveEvents(Context(t), map[string][]threads.Event{run: eventsFromTo(1, 3)}))
	endRun(lease, threads.Ending{LastEvents: eventsFromTo(1, 5)})
	Equal(t, eventsAfter(t, p.other, run, 0), eventsFromTo(1, 5))
	Equal(t, eventsAfter(t, p.other, run, 2), eventsFromTo(3, 5))

	Must(t, p.other.Delete(Context(t), thread))
	Must(t, p.one.SaveEvents(Context(t), map[string][]threads.Event{run: eventsFromTo(6, 7)}))
	Equal(t, len(eventsAfter(t, p.other, run, 0)), 0)
	_, err := p.other.GetRun(Context(t), run)
	Equal(t, err, threads.ErrNoRun)
}

func (p twoProcesses) testExpiry(t *testing.T) {
	thread, err := p.one.CreateTemporary(Context(t), threads.Scope{Agent: "expiry"})
	Must(t, err)
	lease, run := beginRun(t, p.one, thread.ID, "expiry")
	Must(t, p.one.SaveEvents(Context(t), map[string][]threads.Event{run: eventsFromTo(1, 1)}))
	expire := func(agent string, offset time.Duration) []string {
		deleted, err := p.other.Expire(Context(t), agent, time.Now().Add(offset))
		Must(t, err)
		return deleted
	}
	Equal(t, len(expire("expiry", time.Hour)), 0)
	endRun(lease, threads.Ending{})
	Equal(t, len(expire("expiry", -time.Hour)), 0)
	Equal(t, len(eventsAfter(t, p.one, run, 0)), 1)

	Equal(t, len(expire("another agent", time.Hour)), 0)
	Equal(t, len(eventsAfter(t, p.one, run, 0)), 0)
	Equal(t, expire("expiry", time.Hour), []string{thread.ID})
}

func (p twoProcesses) testLoad(t *testing.T) {
	for range 2 {
		lease, _ := beginRun(t, p.one, create(t, p.one, threads.Scope{Served: true}), "load")
		user := threads.Scope{Owner: "load"}
		_, err := p.one.ReserveTokens(Context(t), user, threads.Quota{DailyTokens: 100}, 7, time.Now())
		Must(t, err)
		endRun(lease, threads.Ending{DeleteThread: true})
	}
	admitTwo := func(load threads.Load) error {
		if load.TokensToday != 14 || load.Running >= 2 {
			return errors.New("refused")
		}
		return nil
	}
	var admitted atomic.Int32
	var racers sync.WaitGroup
	for _, store := range []*threads.Store{p.one, p.other, p.one, p.other, p.one, p.other} {
		lease, record := takeThread(t, store, create(t, store, threads.Scope{Served: true}), "load")
		t.Cleanup(func() { lease.Release(threads.AsBefore) })
		racers.Go(func() {
			if err := lease.Record(t.Context(), record, admitTwo); err == nil {
				admitted.Add(1)
			}
		})
	}
	racers.Wait()
	Equal(t, admitted.Load(), 2)
}
