package gateway

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"patchbay/internal/presence"
	"patchbay/internal/workspace"
)

// presenceDelay keeps the writing of a client's record out of the way of its first list, and merges later changes.
const presenceDelay = 200 * time.Millisecond

// addPresence lets panels see the gateway's client, from its first request until the gateway ends.
func (g *Gateway) addPresence(hooks *server.Hooks, work *workspace.Workspace) {
	var first sync.Once
	arrive := func(name string) {
		first.Do(func() {
			client := presence.Client{Name: name, Since: time.Now()}
			go func() {
				if err := g.showWhileAwake(client, work); err != nil && g.lifetime.Err() == nil {
					slog.Debug("panels will not show this client", "error", err)
				}
			}()
		})
	}
	hooks.AddBeforeAny(func(ctx context.Context, _ any, method mcpgo.MCPMethod, _ any) {
		switch method {
		case mcpgo.MethodInitialize:
			// The session does not know the name yet.
			arrive(cmp.Or(exchangeOf(ctx).params["clientInfo"].Get("name").Str, "gateway"))
		case mcpgo.MethodPing:
			// A ping may come before the handshake.
		default:
			arrive(clientOf(ctx).name)
		}
	})
}

// showWhileAwake leaves out an HTTP client for as long as it rests, since most that go quiet have gone for good.
func (g *Gateway) showWhileAwake(client presence.Client, work *workspace.Workspace) error {
	for g.lifetime.Err() == nil {
		if err := g.keepPresence(client, work); err != nil {
			return err
		}
		if err := work.Hub.Changed.Until(g.lifetime, func() bool { return !work.Hub.IsResting() }); err != nil {
			return err
		}
	}
	return nil
}

// keepPresence writes the client's record again whenever its processes change, until it rests or ends.
func (g *Gateway) keepPresence(client presence.Client, work *workspace.Workspace) error {
	if !g.pause(presenceDelay) {
		return nil
	}
	entry, err := presence.In(work.Home).Enter(g.lifetime)
	if err != nil {
		return err
	}
	defer entry.Leave()
	client.Name = work.Secrets.String(client.Name)
	client.Project = work.Snapshot().Sources.Project

	isWritten := false
	for {
		changed := work.Hub.Changed.Next()
		if work.Hub.IsResting() {
			return nil
		}
		processes := presence.ProcessesOf(work.Snapshot())
		if !isWritten || !slices.Equal(processes, client.Processes) {
			client.Processes = processes
			if err := entry.Write(client); err != nil {
				return err
			}
			isWritten = true
		}
		select {
		case <-changed:
		case <-g.lifetime.Done():
		}
		if !g.pause(presenceDelay) {
			return nil
		}
	}
}

// pause waits, and reports whether the gateway still runs.
func (g *Gateway) pause(delay time.Duration) bool {
	select {
	case <-time.After(delay):
		return g.lifetime.Err() == nil
	case <-g.lifetime.Done():
		return false
	}
}
