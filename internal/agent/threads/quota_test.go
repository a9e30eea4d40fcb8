package threads_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"patchbay/internal/agent/threads"
	. "patchbay/internal/test/kit"
)

func TestUntilNextDay(t *testing.T) {
	evening := time.Date(2027, 1, 2, 18, 30, 0, 0, time.FixedZone("west", -5*60*60))
	Equal(t, threads.UntilNextDay(evening), 30*time.Minute)
}

func (p twoProcesses) testTokens(t *testing.T) {
	ada := threads.Scope{Agent: "tokens", Served: true, Owner: "ada"}
	quota := threads.Quota{DailyTokens: 100}
	now := time.Now()
	first, err := p.one.ReserveTokens(Context(t), ada, quota, 500, now)
	Must(t, err)
	first.Settle(10)

	// Three reservations start below the limit, however many race.
	var granted atomic.Int32
	var racers sync.WaitGroup
	for range 10 {
		for _, store := range []*threads.Store{p.one, p.other} {
			racers.Go(func() {
				if _, err := store.ReserveTokens(Context(t), ada, quota, 30, now); err == nil {
					granted.Add(1)
				}
			})
		}
	}
	racers.Wait()
	Equal(t, granted.Load(), 3)
	_, err = p.other.ReserveTokens(Context(t), ada, quota, 1, now)
	Equal(t, errors.Is(err, threads.ErrOutOfTokens), true)

	_, err = p.one.ReserveTokens(Context(t), ada, quota, 1, now.Add(24*time.Hour))
	Must(t, err)
	_, err = p.one.ReserveTokens(Context(t), threads.Scope{Agent: ada.Agent, Owner: "bob"}, quota, 1, now)
	Must(t, err)
}

func (p twoProcesses) testDeleteIdle(t *testing.T) {
	ctx := Context(t)
	served := threads.Scope{Agent: "idle", Served: true, Owner: "ada"}
	idle := create(t, p.one, served)
	running := create(t, p.one, served)
	personal := create(t, p.one, threads.Scope{Agent: served.Agent})
	foreign := create(t, p.one, threads.Scope{Agent: "another", Served: true})
	lease, err := p.one.Lease(ctx, running, "idle-run")
	Must(t, err)
	defer lease.Release(threads.Idle)
	recent, err := p.one.Create(ctx, threads.Thread{Scope: served})
	Must(t, err)

	deleted := make(chan string, 10)
	var sweepers sync.WaitGroup
	for _, store := range []*threads.Store{p.one, p.other} {
		sweepers.Go(func() {
			Equal(t, store.DeleteIdle(ctx, served.Agent, recent.Updated, func(id string) { deleted <- id }), nil)
		})
	}
	sweepers.Wait()
	if len(deleted) != 1 {
		t.Fatalf("%d deletions were reported, want 1", len(deleted))
	}
	Equal(t, <-deleted, idle)
	for _, id := range []string{running, personal, foreign, recent.ID} {
		_, err := p.other.Get(ctx, id)
		Must(t, err)
	}
}
