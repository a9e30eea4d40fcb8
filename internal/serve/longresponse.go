package serve

import (
	"net/http"
	"sync"
	"time"
)

// heartbeatInterval is short enough to keep proxies from closing a response that is quiet.
const heartbeatInterval = 15 * time.Second

// longResponse is a response that stays open while a run goes on. A caller that stops reading is dropped, which does
// not stop the run.
type longResponse struct {
	mu       sync.Mutex
	response http.ResponseWriter
	// ended is true after a write has failed, and after close.
	ended     bool
	heartbeat *time.Timer
}

// startLongResponse sends the response's head. The filler is sent whenever nothing else has been for a while.
func startLongResponse(w http.ResponseWriter, contentType, filler string) *longResponse {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	// Without this, nginx holds back a response until its buffer is full.
	w.Header().Set("X-Accel-Buffering", "no")

	l := &longResponse{response: w}
	// The timer's function uses the timer, so it must not get the lock before the field is set.
	l.mu.Lock()
	l.heartbeat = time.AfterFunc(heartbeatInterval, func() { l.write([]byte(filler)) })
	l.mu.Unlock()
	l.write(nil)
	return l
}

// write sends data at once.
func (l *longResponse) write(data []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return
	}
	if err := writeAndFlush(l.response, data); err != nil {
		l.ended = true
		return
	}
	l.heartbeat.Reset(heartbeatInterval)
}

func writeAndFlush(w http.ResponseWriter, data []byte) error {
	controller := http.NewResponseController(w)
	_ = controller.SetWriteDeadline(time.Now().Add(writeTimeout))
	if _, err := w.Write(data); err != nil {
		return err
	}
	return controller.Flush()
}

// close must be called before the handler returns, since the response may not be written after that.
func (l *longResponse) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
	l.heartbeat.Stop()
}

// abort keeps the response's end from being written, so that the client sees a broken connection.
func (l *longResponse) abort() {
	l.close()
	_ = http.NewResponseController(l.response).SetWriteDeadline(time.Now().Add(-time.Second))
}
