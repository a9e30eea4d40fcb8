package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/link"
)

// LogListener takes the messages of servers' protocol logs, with secrets masked.
type LogListener struct {
	// Level is the lowest that it takes.
	Level mcpgo.LoggingLevel
	// Take must not block.
	Take func(server string, message link.LogMessage)
}

func (l *LogListener) wantsDebug() bool {
	return l != nil && l.Level == mcpgo.LoggingLevelDebug
}

func (l *LogListener) takes(level mcpgo.LoggingLevel) bool {
	return l != nil && level.ShouldSendTo(l.Level)
}

// ListenToLogs passes on the logs of all the Hub's servers, until stop is called. It starts none of them.
func (h *Hub) ListenToLogs(ctx context.Context, listener *LogListener) (stop func()) {
	h.listeners.logs.add(listener)
	if listener.wantsDebug() {
		h.askRunningServersForDebugLogs(ctx)
	}
	return func() { h.listeners.logs.remove(listener) }
}

func (h *Hub) askRunningServersForDebugLogs(ctx context.Context) {
	h.mu.Lock()
	servers := slices.Clone(h.servers)
	h.mu.Unlock()
	var requests sync.WaitGroup
	for _, s := range servers {
		if conn, phase := s.current(); phase == phaseConnected {
			requests.Go(func() { askForDebugLogs(ctx, conn.link) })
		}
	}
	requests.Wait()
}

func askForDebugLogs(ctx context.Context, l *link.Link) {
	ctx, cancel := context.WithTimeout(ctx, courtesyTimeout)
	defer cancel()
	l.AskForDebugLogs(ctx)
}

// handleLog gives a message to the Hub's listeners, and to those of the requests that this server is working on.
func (s *server) handleLog(message link.LogMessage) {
	listeners := append(s.hub.listeners.logs.list(), s.calls.logListeners()...)
	listeners = slices.DeleteFunc(listeners, func(listener *LogListener) bool { return !listener.takes(message.Level) })
	if len(listeners) == 0 {
		return
	}
	secrets := s.hub.opts.Secrets
	message.Logger = secrets.String(message.Logger)
	message.Data = secrets.String(message.Data)
	if !json.Valid([]byte(message.Data)) {
		// A secret that was not within one string has taken some of the syntax with it.
		message.Data = jsontext.Quote(message.Data)
	}
	for _, listener := range listeners {
		listener.Take(s.name, message)
	}
}

// logListeners has nil for a call that wants no logs.
func (a *activeCalls) logListeners() []*LogListener {
	a.mu.Lock()
	defer a.mu.Unlock()
	var listeners []*LogListener
	for call := range a.all {
		listeners = append(listeners, call.caller.Logs)
	}
	return listeners
}
