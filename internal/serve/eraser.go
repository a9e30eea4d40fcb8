package serve

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/internal/sys/notify"
)

const (
	// restFactor keeps erasing, which stops every write to the store, to about a twentieth of the time.
	restFactor = 20
	// laterInterval is how often a pass is made for the deletions that nobody has asked for.
	laterInterval = time.Hour
)

// eraser clears the store of the last traces of deleted threads, in the background. One pass serves any number of
// deletions.
type eraser struct {
	erase func(context.Context) error
	// due holds a value while a pass has been requested and has not begun.
	due chan struct{}
	// owed means that there has been a deletion of any kind since the last pass began.
	owed     atomic.Bool
	stopping chan struct{}
	worker   sync.WaitGroup
}

func startEraser(erase func(context.Context) error) *eraser {
	e := &eraser{erase: erase, due: make(chan struct{}, 1), stopping: make(chan struct{})}
	e.worker.Go(e.work)
	return e
}

// request asks for a pass, and does not wait for it.
func (e *eraser) request() {
	e.requestLater()
	notify.Poke(e.due)
}

// requestLater asks for a pass within laterInterval. Runs with no thread would otherwise keep the eraser at work.
func (e *eraser) requestLater() {
	e.owed.Store(true)
}

// stop ends the background work, and then makes the pass that is still owed, if there is one.
func (e *eraser) stop() {
	close(e.stopping)
	e.worker.Wait()
	e.makePass()
}

func (e *eraser) work() {
	for {
		select {
		case <-e.stopping:
			return
		case <-e.due:
		case <-time.After(laterInterval):
		}
		began := time.Now()
		e.makePass()
		rest := restFactor * time.Since(began)
		select {
		case <-e.stopping:
			return
		case <-time.After(rest):
		}
	}
}

// makePass does nothing unless a pass is owed.
func (e *eraser) makePass() {
	owed := e.owed.Swap(false)
	if !owed {
		return
	}
	if err := e.erase(context.Background()); err != nil {
		slog.Warn("cannot erase deleted threads", "error", err)
	}
}
