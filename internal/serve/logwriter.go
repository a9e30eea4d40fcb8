package serve

import (
	"fmt"
	"io"
	"sync"
	"time"

	"patchbay/internal/sys/notify"
)

const (
	// maxLogBacklog is how many bytes may wait for a reader of the log that has fallen behind.
	maxLogBacklog = 1 << 20
	// logFlushTimeout is how long such a reader may hold up the end of the process.
	logFlushTimeout = 2 * time.Second
)

// LogWriter passes lines of JSON on in the background, so that no request waits for the log's reader. If that falls
// too far behind, whole lines are dropped, and a later line says how many.
type LogWriter struct {
	to io.Writer
	// due holds a value while there may be lines to pass on.
	due      chan struct{}
	stopping chan struct{}
	stopped  chan struct{}

	mu      sync.Mutex
	backlog []byte
	dropped int
}

// NewLogWriter returns a writer that must be closed.
func NewLogWriter(to io.Writer) *LogWriter {
	w := &LogWriter{to: to, due: make(chan struct{}, 1), stopping: make(chan struct{}), stopped: make(chan struct{})}
	go w.work()
	return w
}

// Write takes one whole line, and never fails.
func (w *LogWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.backlog)+len(line) > maxLogBacklog {
		w.dropped++
	} else {
		w.backlog = append(w.backlog, line...)
	}
	notify.Poke(w.due)
	return len(line), nil
}

// Close passes on the lines that are left.
func (w *LogWriter) Close() {
	close(w.stopping)
	select {
	case <-w.stopped:
	case <-time.After(logFlushTimeout):
	}
}

func (w *LogWriter) work() {
	defer close(w.stopped)
	for {
		select {
		case <-w.due:
			w.flush()
		case <-w.stopping:
			w.flush()
			return
		}
	}
}

func (w *LogWriter) flush() {
	w.mu.Lock()
	lines := w.backlog
	dropped := w.dropped
	w.backlog = nil
	w.dropped = 0
	w.mu.Unlock()
	if dropped > 0 {
		const format = `{"time":%q,"level":"WARN","msg":"log lines dropped","count":%d}` + "\n"
		lines = fmt.Appendf(lines, format, time.Now().Format(time.RFC3339Nano), dropped)
	}
	if len(lines) > 0 {
		// There is nowhere else to say that the log cannot be written.
		_, _ = w.to.Write(lines)
	}
}
