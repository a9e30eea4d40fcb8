package overview

import (
	"context"
	"time"

	"patchbay/model/screen"
)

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
func (t *task) pause(delay time.Duration) bool { return t.pauseUnless(nil, delay) }

// pauseUnless is a pause that a signal cuts short.
func (t *task) pauseUnless(signal <-chan struct{}, delay time.Duration) bool {
	select {
	case <-signal:
	case <-time.After(delay):
	case <-t.ctx.Done():
	}
	return t.ctx.Err() == nil
}
