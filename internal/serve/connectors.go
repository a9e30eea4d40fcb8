package serve

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"patchbay/internal/agent/fault"
	"patchbay/internal/workspace"
	"patchbay/mcp"
)

// reviveInterval is how often a required connector is tried once the Hub has given up on it.
const reviveInterval = 10 * time.Second

func (s *server) requiredConnectors() []*workspace.Server {
	if s.Workspace == nil {
		return nil
	}
	isOptional := func(connector *workspace.Server) bool { return !connector.Entry.Required }
	return slices.DeleteFunc(slices.Clone(s.Workspace.Snapshot().Servers), isOptional)
}

// watchConnectors logs each connector that goes down or comes back, until ctx ends.
func (s *server) watchConnectors(ctx context.Context) {
	if s.Workspace == nil {
		return
	}
	hub := s.Workspace.Hub
	revival := time.NewTicker(reviveInterval)
	defer revival.Stop()
	down := map[string]bool{}
	for {
		changed := hub.Changed.Next()
		for _, state := range hub.States() {
			down[state.Name] = s.noteConnector(state, down[state.Name])
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-revival.C:
			s.reviveConnectors()
		}
	}
}

// noteConnector reports whether a connector is down now. One that fails again and again is logged once.
func (s *server) noteConnector(state *mcp.State, wasDown bool) bool {
	s.meters.connectorUp.SetFlag(state.Status == mcp.OK, state.Name)
	name := slog.String("connector", state.Name)
	switch state.Status {
	case mcp.OK:
		if wasDown {
			s.Log.Info("connector up", name)
		}
		return false
	case mcp.Failed, mcp.Unauthenticated:
		if !wasDown {
			report := fault.Report{Detail: cmp.Or(state.Summary, string(state.Status))}
			s.Log.Error("connector down", name, s.detailAttr(report))
		}
		return true
	default:
		return wasDown
	}
}

// reviveConnectors does what the next run would. A server that is not ready is sent no runs, and would stay so.
func (s *server) reviveConnectors() {
	for _, connector := range s.requiredConnectors() {
		hasFailed := connector.Status == mcp.Failed || connector.Status == mcp.Unauthenticated
		if hasFailed && !connector.Retrying {
			s.Workspace.Hub.Reconnect(connector.Name)
		}
	}
}
