package serve

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"patchbay/internal/agent/threads"
)

// maxQueued bounds the requests that wait for one thread, since each of them holds one of the server's run slots.
const maxQueued = 8

// takeTurn takes a thread for a run, and applies the run's strategy to any other that has the thread.
// Nothing of a run is stored while it waits, so a request that is given up or refused changes nothing.
func (s *server) takeTurn(r request, order *runOrder) (*liveRun, error) {
	if order.waits() {
		leave, err := s.queues.enter(r.Context(), order.thread.ID)
		if err != nil {
			return nil, err
		}
		defer leave()
	}
	for {
		// The thread is tried first, so that an agent which cannot run refuses before anything is cancelled.
		live, err := s.takeThread(r, order)
		if !errors.Is(err, threads.ErrBusy) {
			return live, err
		}
		thread, err := s.findThread(r, order.thread.ID)
		if err != nil {
			return nil, err
		}
		if thread.Run == "" {
			continue
		}
		if err := s.makeWay(r.Context(), order, thread); err != nil {
			return nil, err
		}
		if err := s.pauseUntilDrain(r.Context(), thread.Run); err != nil {
			return nil, err
		}
	}
}

// waits reports whether a run queues for its thread. Decisions never do, since the run before them may leave an
// interrupt that their sender has not seen.
func (o *runOrder) waits() bool {
	return o.options.Strategy == enqueueStrategy && o.asked.Resume == nil && o.thread.ID != ""
}

// makeWay returns an error unless the order is to wait for the run that has its thread.
func (s *server) makeWay(ctx context.Context, order *runOrder, thread threads.Thread) error {
	switch {
	case order.asked.Resume != nil:
		return threads.ErrBusy
	case thread.Cancelled, order.waits():
		// A page lets the person write on as soon as they have pressed Stop, while the run is still ending.
		return nil
	case order.options.Strategy == interruptStrategy:
		return s.interrupt(ctx, order, thread)
	case order.options.Strategy == rollbackStrategy:
		return refuse(http.StatusConflict, `another run is using this thread, and what it has done cannot be `+
			`rolled back; use "interrupt" or "enqueue"`)
	default:
		return threads.ErrBusy
	}
}

// interrupt cancels a thread's run, unless the order would be refused even then.
func (s *server) interrupt(ctx context.Context, order *runOrder, thread threads.Thread) error {
	state, err := s.Store.Load(ctx, thread.ID)
	if err != nil {
		return err
	}
	if _, err := order.asked.StartFrom(thread.ID, state); err != nil {
		return err
	}
	if err := s.Store.Admits(ctx, thread, s.Agent.Policy.Quota); err != nil {
		return err
	}
	_, err = s.Store.Cancel(ctx, thread.ID, thread.Run)
	return err
}

// pauseFor returns when a run of this process has ended. For any other it returns once the store is worth asking again.
func (s *server) pauseFor(ctx context.Context, runID string) error {
	if live := s.live.get(runID); live != nil {
		return await(ctx, live.done)
	}
	return await(ctx, time.After(pollInterval))
}

// pauseUntilDrain is pauseFor, but fails as soon as the drain begins.
func (s *server) pauseUntilDrain(ctx context.Context, runID string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stopWatching := context.AfterFunc(s.waitContext, func() { cancel(refusalInDrain()) })
	defer stopWatching()
	return s.pauseFor(ctx, runID)
}

// queues keeps the requests that wait for each thread in the order in which they came. Its zero value is ready.
type queues struct {
	mu       sync.Mutex
	byThread map[string]*queue
}

type queue struct {
	// front holds a value while a request is at the front. Go serves a channel's senders in order.
	front  chan struct{}
	length int
}

// enter returns once the caller is at the front of a thread's queue, with a function that leaves it.
func (q *queues) enter(ctx context.Context, thread string) (func(), error) {
	line, err := q.add(thread)
	if err != nil {
		return nil, err
	}
	select {
	case line.front <- struct{}{}:
		return func() {
			<-line.front
			q.remove(thread)
		}, nil
	case <-ctx.Done():
		q.remove(thread)
		return nil, context.Cause(ctx)
	}
}

func (q *queues) add(thread string) (*queue, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.byThread == nil {
		q.byThread = map[string]*queue{}
	}
	if q.byThread[thread] == nil {
		q.byThread[thread] = &queue{front: make(chan struct{}, 1)}
	}
	line := q.byThread[thread]
	if line.length == maxQueued {
		return nil, refuse(http.StatusTooManyRequests, "%d runs wait for this thread; try again shortly", maxQueued)
	}
	line.length++
	return line, nil
}

func (q *queues) remove(thread string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.byThread[thread].length--
	if q.byThread[thread].length == 0 {
		delete(q.byThread, thread)
	}
}
