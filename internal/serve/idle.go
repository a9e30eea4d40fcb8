package serve

import (
	"context"
	"log/slog"
	"time"

	"patchbay/internal/agent/threads"
)

const idleSweepInterval = time.Hour

// IdleThreads deletes the threads of a served agent that nobody uses.
type IdleThreads struct {
	Store *threads.Store
	Agent string
	// Lifetime is how long a thread may go unchanged. With zero, nothing is deleted.
	Lifetime time.Duration
	// OnDelete is told of each thread that is deleted.
	OnDelete func(thread string) error
}

// Sweep deletes the idle threads now, and again at intervals until ctx ends.
func (i IdleThreads) Sweep(ctx context.Context) {
	if i.Lifetime <= 0 {
		return
	}
	for {
		i.sweepOnce(ctx)
		select {
		case <-ctx.Done():
			return
		case <-time.After(idleSweepInterval):
		}
	}
}

func (i IdleThreads) sweepOnce(ctx context.Context) {
	count := 0
	err := i.Store.DeleteIdle(ctx, i.Agent, time.Now().Add(-i.Lifetime), func(thread string) {
		count++
		if err := i.OnDelete(thread); err != nil {
			slog.Warn("cannot delete an idle thread's sandbox", "thread_id", thread, "error", err)
		}
	})
	if err != nil && ctx.Err() == nil {
		slog.Warn("cannot delete idle threads", "error", err)
	}
	if count == 0 {
		return
	}
	slog.Info("deleted idle threads", "count", count)
	if err := i.Store.Erase(ctx); err != nil {
		slog.Warn("cannot erase deleted threads", "error", err)
	}
}
