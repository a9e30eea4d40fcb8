package holder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"patchbay/internal/sys/egress"
	"patchbay/mcp/journal"
	"patchbay/mcp/shared"
)

const (
	// pastLines is how much of the log a caller gets from before it came.
	pastLines = 200
	// lastWriteTimeout is how long a caller that does not read can delay the end of its session.
	lastWriteTimeout = time.Second
)

const afreshNotice = "its shared process was lost, so it has started afresh, without the state that it held"

// attach serves one caller until it leaves or its process ends.
func (h *holder) attach(caller *shared.Caller, delegation shared.Delegation, request shared.Request) {
	arrived := time.Now()
	p, err := h.joinReady(delegation, request)
	// If one of these replies cannot be sent, the caller has gone, which the session would find at once.
	switch {
	case err != nil:
		why, _ := errors.AsType[ending](err)
		_ = caller.Reply(shared.Reply{Error: err.Error(), SetupFault: why.setupFault})
	case p == nil:
		_ = caller.Reply(shared.Reply{Leaving: true})
	default:
		defer h.part(p)
		_ = caller.Reply(shared.Reply{Welcome: h.welcome(p)})
		s := &session{process: p, caller: caller, arrived: arrived}
		s.run()
	}
}

// joinReady is join that waits for the server to work. If a start has run out of another caller's time, and this
// caller has time left, it gets a start of its own.
func (h *holder) joinReady(delegation shared.Delegation, request shared.Request) (*process, error) {
	deadline := time.Now().Add(cmp.Or(request.StartTimeout, defaultStartTimeout))
	for {
		request.StartTimeout = time.Until(deadline)
		p := h.joinWorking(delegation, request)
		if p == nil {
			return nil, nil
		}
		select {
		case <-p.ready:
			return p, nil
		case <-p.ctx.Done():
		}
		h.part(p)
		if why := p.ending(); !why.tooSlow || time.Now().After(deadline) {
			return nil, why
		}
	}
}

// joinWorking is join that passes over a process whose server has only just exited.
func (h *holder) joinWorking(delegation shared.Delegation, request shared.Request) *process {
	p := h.join(delegation, request)
	if p == nil {
		return nil
	}
	select {
	case <-p.ready:
	default:
		return p
	}
	if p.works() {
		return p
	}
	h.part(p)
	<-p.gone
	return h.join(delegation, request)
}

func (h *holder) welcome(p *process) shared.Welcome {
	state := p.state()
	welcome := shared.Welcome{PID: state.Info.PID, Protocol: state.Info.Protocol}
	if p.lossIsNews() {
		welcome.Afresh = afreshNotice
	}
	if differences := h.differencesFromNamesake(p); len(differences) > 0 {
		const format = "it has a process of its own, since the one that is shared under that name differs in %s"
		welcome.Apart = fmt.Sprintf(format, strings.Join(differences, ", "))
	}
	return welcome
}

// differencesFromNamesake compares a process with the most similar of the older ones of its name, if there is one.
func (h *holder) differencesFromNamesake(p *process) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var fewest []string
	for _, other := range h.processes {
		if other == p {
			break
		}
		if other.launch.Name != p.launch.Name || other.isOutdated {
			continue
		}
		if differences := p.launch.Differences(other.launch); fewest == nil || len(differences) < len(fewest) {
			fewest = differences
		}
	}
	return fewest
}

// session is one caller's use of one process. Whatever it writes blocks only its own goroutines.
type session struct {
	process *process
	caller  *shared.Caller
	arrived time.Time

	// sendingLog guards nextLine, and keeps the lines in order.
	sendingLog sync.Mutex
	// nextLine is the number, since the start of the process, of the first line of the log that has not been sent.
	nextLine int
}

func (s *session) run() {
	p := s.process
	log := p.hub.Log(p.launch.Name)
	s.nextLine = log.Dropped + log.Len - pastLines

	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = s.caller.SetWriteDeadline(time.Now().Add(lastWriteTimeout)) })
	var logs sync.WaitGroup
	logs.Go(func() { s.followLog(ctx) })
	err := p.relay.Serve(ctx, s.caller, s)
	cancel()
	logs.Wait()

	var end shared.EndError
	switch {
	case p.ctx.Err() != nil:
		why := p.ending()
		end = shared.EndError{Reason: why.reason, Stopped: why.stopped, Restarted: why.asked && !why.stopped}
	case err != nil:
		end.Reason = err.Error()
	default:
		return
	}
	s.sendLog()
	// A caller that does not get this finds the connection closed.
	_ = shared.WriteEvent(s.caller, shared.Event{End: &end})
}

// Write sends one message of the relay's. It drops the errors that only say that the server has gone. They would pass
// for the server's own answers, while the end of the session tells the caller that the outcome is unknown.
func (s *session) Write(message []byte) (int, error) {
	isEnding := s.process.ctx.Err() != nil || !s.process.works()
	if isEnding && gjson.GetBytes(message, "error.code").Int() == mcpgo.INTERNAL_ERROR {
		return len(message), nil
	}
	// A command ends with its result, and would miss what was logged before that, such as a refused host.
	s.sendLog()
	return s.caller.Write(message)
}

func (s *session) followLog(ctx context.Context) {
	for ctx.Err() == nil {
		changed := s.process.hub.Changed.Next()
		s.sendLog()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// sendLog sends what the server has printed since the last time. A slow caller misses what the journal has dropped.
func (s *session) sendLog() {
	s.sendingLog.Lock()
	defer s.sendingLog.Unlock()
	log := s.process.hub.Log(s.process.launch.Name)
	var events bytes.Buffer
	for i := max(0, s.nextLine-log.Dropped); i < log.Len; i++ {
		s.writeLogLine(&events, log.At(i))
	}
	s.nextLine = log.Dropped + log.Len
	if events.Len() > 0 {
		// The relay sees for itself that the caller has gone.
		_, _ = events.WriteTo(s.caller)
	}
}

// writeLogLine leaves out the messages of the protocol, which the relay passes to the callers that they are for.
func (s *session) writeLogLine(events io.Writer, line journal.Line) {
	if line.Source != journal.Stderr && line.Source != journal.Stdout && line.Source != egress.LogSource {
		return
	}
	event := shared.LogLine{Time: line.Time, Source: line.Source, Text: line.Text, Past: line.Time.Before(s.arrived)}
	// Writing to a buffer cannot fail.
	_ = shared.WriteEvent(events, shared.Event{Log: &event})
}
