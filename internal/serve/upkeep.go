package serve

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	// retention is how long a run's events are stored, and the thread of a background run that was given none.
	retention         = 10 * time.Minute
	expiryInterval    = time.Minute
	idleSweepInterval = time.Hour
)

// startUpkeep stores the runs' events and deletes what has expired, until the function that it returns is called.
func (s *server) startUpkeep() func() {
	ctx, cancel := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	workers.Go(func() { repeat(ctx, saveInterval, s.saveEvents) })
	workers.Go(func() { repeat(ctx, expiryInterval, s.expire) })
	if s.ThreadLifetime > 0 {
		workers.Go(func() { repeat(ctx, idleSweepInterval, s.deleteIdleThreads) })
	}
	return func() {
		cancel()
		workers.Wait()
	}
}

// repeat does some work at once, and again after each interval.
func repeat(ctx context.Context, interval time.Duration, work func(context.Context)) {
	for ctx.Err() == nil {
		work(ctx)
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
}

func (s *server) expire(ctx context.Context) {
	deleted, err := s.Store.Expire(ctx, s.Agent.ID, time.Now().Add(-retention))
	if err != nil && ctx.Err() == nil {
		slog.Warn("cannot delete the events and threads that have expired", "error", err)
	}
	for _, thread := range deleted {
		s.clearAwayThread(thread)
	}
}

func (s *server) deleteIdleThreads(ctx context.Context) {
	count := 0
	err := s.Store.DeleteIdle(ctx, s.Agent.ID, time.Now().Add(-s.ThreadLifetime), func(thread string) {
		count++
		s.clearAwayThread(thread)
	})
	if err != nil && ctx.Err() == nil {
		slog.Warn("cannot delete idle threads", "error", err)
	}
	if count > 0 {
		slog.Info("deleted idle threads", "count", count)
		s.eraser.request()
	}
}

// clearAwayThread removes what is left of a thread that the server has deleted by itself.
func (s *server) clearAwayThread(id string) {
	s.eraser.requestLater()
	if err := s.OnDelete(id); err != nil {
		slog.Warn("cannot delete the files of a thread", "thread_id", id, "error", err)
	}
}
