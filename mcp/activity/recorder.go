package activity

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"patchbay/internal/text/redact"
)

const (
	// maxQueued bounds the calls that wait for a disk that does not answer. Later ones are not recorded.
	maxQueued = 8192
	// batchDelay follows each write, so that a burst of calls costs few writes. A lone call is written at once.
	batchDelay = 25 * time.Millisecond
	// maxWriteBytes bounds how far each writer can take a file past its size.
	maxWriteBytes = 32 << 10
	// closeTimeout is how long a disk that does not answer may hold up the end of a process.
	closeTimeout = 5 * time.Second
)

// Call says who calls what.
type Call struct {
	Client string
	Server string
	// Origin tells the server from others of its name. Only a digest of it is stored.
	Origin string
	Tool   string
}

// Recorder records the calls of one process. It is safe for concurrent use, and only Close waits for the disk.
type Recorder struct {
	store   Store
	project string
	secrets *redact.Redactor
	// closing is closed by Close.
	closing chan struct{}

	mu      sync.Mutex
	off     bool
	closed  bool
	running map[*Pending]struct{}
	queue   []*Pending
	// drained is nil unless a goroutine is writing the queue. That goroutine closes it when it ends.
	drained chan struct{}
}

// Pending is a call that has begun, and has not been written yet.
type Pending struct {
	recorder *Recorder
	call     Call
	began    time.Time
	duration time.Duration
	bytes    int
	outcome  Outcome
}

// NewRecorder returns the recorder of a run in a project. It touches no file, and starts nothing.
func NewRecorder(store Store, project string, secrets *redact.Redactor) *Recorder {
	return &Recorder{
		store:   store,
		project: project,
		secrets: secrets,
		closing: make(chan struct{}),
		running: map[*Pending]struct{}{},
	}
}

// Switch turns recording on or off. A call is recorded only if it is on from the call's beginning to its end.
func (r *Recorder) Switch(on bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.off = !on
	if r.off {
		clear(r.running)
	}
}

// Begin notes the start of a call.
func (r *Recorder) Begin(call Call) *Pending { return r.BeginAt(call, time.Now()) }

// BeginAt is Begin for a call that its caller has been waiting for already.
func (r *Recorder) BeginAt(call Call, began time.Time) *Pending {
	call.Client = head(call.Client)
	call.Tool = head(call.Tool)
	pending := &Pending{recorder: r, call: call, began: began}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.off && !r.closed {
		r.running[pending] = struct{}{}
	}
	return pending
}

// End records the call, with the size of its result.
func (p *Pending) End(outcome Outcome, resultBytes int) {
	p.recorder.mu.Lock()
	defer p.recorder.mu.Unlock()
	p.recorder.enqueue(p, outcome, resultBytes)
}

// enqueue hands a running call to the writer. The caller holds the lock.
func (r *Recorder) enqueue(pending *Pending, outcome Outcome, resultBytes int) {
	_, isRunning := r.running[pending]
	delete(r.running, pending)
	if !isRunning || len(r.queue) >= maxQueued {
		return
	}
	pending.duration = time.Since(pending.began)
	pending.outcome = outcome
	pending.bytes = resultBytes
	r.queue = append(r.queue, pending)
	if r.drained == nil {
		r.drained = make(chan struct{})
		go r.drain()
	}
}

// Close records the calls that still run as cancelled, and waits until all is written.
func (r *Recorder) Close() {
	r.mu.Lock()
	if !r.closed {
		r.closed = true
		close(r.closing)
	}
	for pending := range r.running {
		r.enqueue(pending, Cancelled, 0)
	}
	drained := r.drained
	r.mu.Unlock()
	if drained == nil {
		return
	}
	select {
	case <-drained:
	case <-time.After(closeTimeout):
	}
}

func (r *Recorder) drain() {
	for {
		batch := r.takeBatch()
		if len(batch) == 0 {
			return
		}
		if err := r.write(batch); err != nil {
			slog.Warn("cannot record calls", "error", err)
		}
		select {
		case <-r.closing:
		case <-time.After(batchDelay):
		}
	}
}

// takeBatch empties the queue. If that is empty already, the writer is done.
func (r *Recorder) takeBatch() []*Pending {
	r.mu.Lock()
	defer r.mu.Unlock()
	batch := r.queue
	r.queue = nil
	if len(batch) == 0 {
		close(r.drained)
		r.drained = nil
	}
	return batch
}

func (r *Recorder) write(batch []*Pending) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	// A burst repeats a few calls, whose names need to be cleaned only once.
	described := map[Call]Record{}
	for i, pending := range batch {
		if lines.Len() == 0 {
			// This ends any line that a full disk or a crash has torn, which would otherwise spoil the next one.
			lines.WriteByte('\n')
		}
		record, isKnown := described[pending.call]
		if !isKnown {
			record = r.describe(pending.call)
			described[pending.call] = record
		}
		record.Time = pending.began
		record.Duration = pending.duration
		record.Bytes = pending.bytes
		record.Outcome = pending.outcome
		if err := record.encode(encoder); err != nil {
			return err
		}
		if lines.Len() < maxWriteBytes && i < len(batch)-1 {
			continue
		}
		if err := r.store.append(lines.Bytes()); err != nil {
			return err
		}
		lines.Reset()
	}
	return nil
}

// describe returns a record that has only the names of a call.
func (r *Recorder) describe(call Call) Record {
	record := Record{
		Client:   cleanName(call.Client, maxNameBytes, r.secrets),
		Project:  cleanName(r.project, maxPathBytes, r.secrets),
		Server:   cleanName(call.Server, maxNameBytes, r.secrets),
		Tool:     cleanName(call.Tool, maxNameBytes, r.secrets),
		serverID: serverID(call.Origin, call.Server),
	}
	if record.Tool != call.Tool {
		record.toolID = toolID(call.Tool)
	}
	return record
}
