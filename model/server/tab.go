// Package server is one server's tab, with its numbered panes.
package server

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/check"
	"patchbay/mcp/config"
	"patchbay/mcp/journal"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget/confinement"
	"patchbay/ui"
)

// Hub is what the tab needs of the Hub. Log and Traffic only read memory, and the other methods may block.
type Hub interface {
	Log(server string) journal.View[journal.Line]
	Traffic(server string) journal.View[journal.Exchange]
	AcceptTools(server string, tools []tool.Definition) error
	Resources(ctx context.Context, caller mcp.Caller, server string) ([]tool.Listing, error)
	Prompts(ctx context.Context, caller mcp.Caller, server string) ([]tool.Listing, error)
	Check(ctx context.Context, caller mcp.Caller, server string) (check.Report, error)
}

// SelectTool shows the Tools pane, with the cursor on a tool.
type SelectTool struct {
	Name string
}

// serverChanged brings a pane the latest state of its server.
type serverChanged struct {
	server  *workspace.Server
	sources config.Sources
}

// paneIndex is a pane's place in the tab. Its number on the screen is one more.
type paneIndex int

const (
	toolsIndex paneIndex = iota
	resourcesIndex
	promptsIndex
	logsIndex
	trafficIndex
	configIndex
	checkIndex
	paneCount
)

func paneKeys() []keys.Action {
	return []keys.Action{keys.Pane1, keys.Pane2, keys.Pane3, keys.Pane4, keys.Pane5, keys.Pane6, keys.Pane7}
}

// Model is a server's tab. Each pane is a screen of its own, and only the one in view is kept up to date.
type Model struct {
	server    *workspace.Server
	sources   config.Sources
	confining confinement.Services
	refusals  confinement.Notice
	panes     [paneCount]screen.Screen
	current   paneIndex
	size      ui.Size
	// paneSize is the size that the current pane was last given.
	paneSize ui.Size
}

// New returns a server's tab. Its requests end with ctx.
func New(ctx context.Context, hub Hub, confining confinement.Services, server *workspace.Server) Model {
	return Model{server: server, confining: confining, panes: [paneCount]screen.Screen{
		toolsIndex:     toolsPane{hub: hub},
		resourcesIndex: listingsPane{ctx: ctx, hub: hub, index: resourcesIndex},
		promptsIndex:   listingsPane{ctx: ctx, hub: hub, index: promptsIndex},
		logsIndex:      newLogsPane(hub),
		trafficIndex:   trafficPane{hub: hub},
		configIndex:    configPane{},
		checkIndex:     checkPane{ctx: ctx, hub: hub},
	}}
}

// Server returns the tab's server.
func (m Model) Server() *workspace.Server { return m.server }

// ShowsTools reports whether the Tools pane is in view.
func (m Model) ShowsTools() bool { return m.current == toolsIndex }

func (m Model) pane() screen.Screen { return m.panes[m.current] }

// Title implements screen.Screen.
func (m Model) Title() string { return m.server.Name }

// Typing implements screen.Screen.
func (m Model) Typing() bool { return m.pane().Typing() }

// Keys implements screen.Screen.
func (m Model) Keys() []keys.Shortcut {
	if m.Typing() {
		return m.pane().Keys()
	}
	switching := append(keys.Hidden(keys.Left, keys.Right), keys.Hidden(paneKeys()...)...)
	return slices.Concat(m.refusals.Keys(), m.pane().Keys(), switching)
}

// WheelAction implements screen.Scroller.
func (m Model) WheelAction(wheel screen.Wheel) keys.Action {
	// The frame takes a column and a row.
	wheel.X--
	wheel.Y -= 1 + len(m.header())
	return screen.WheelAction(m.pane(), wheel)
}

// Update implements screen.Screen.
func (m Model) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	effects := m.handle(msg)
	if size := m.size.Inside().Shorter(len(m.header())); size != m.paneSize {
		m.paneSize = size
		effects = effects.And(m.send(m.current, screen.Resize{Size: size}))
	}
	return m, effects
}

func (m *Model) handle(msg tea.Msg) screen.Effects {
	if effects, taken := m.refusals.Update(m.confining, msg); taken {
		return effects
	}
	switch msg := msg.(type) {
	case screen.Resize:
		m.size = msg.Size
		return nil
	case screen.Refresh:
		if server, err := msg.Snapshot.Find(m.server.Name); err == nil {
			m.server = server
		}
		m.sources = msg.Snapshot.Sources
		searching := m.refusals.Refresh(m.confining, msg.Snapshot, m.server.Name)
		return searching.And(m.refreshPane())
	case SelectTool:
		shown := m.show(toolsIndex)
		return shown.And(m.send(toolsIndex, msg))
	case listed:
		return m.send(msg.pane, msg)
	case checked:
		// The server may have reconnected while it was being checked.
		taken := m.send(checkIndex, msg)
		return taken.And(m.refreshPane())
	case keys.Action:
		return m.act(msg)
	default:
		return m.send(m.current, msg)
	}
}

func (m *Model) act(action keys.Action) screen.Effects {
	switch numbered := slices.Index(paneKeys(), action); {
	case numbered >= 0:
		return m.show(paneIndex(numbered))
	case action == keys.Widen:
		return m.refusals.Open(m.confining)
	case action == keys.Left:
		return m.show((m.current + paneCount - 1) % paneCount)
	case action == keys.Right:
		return m.show((m.current + 1) % paneCount)
	default:
		return m.send(m.current, action)
	}
}

func (m *Model) show(index paneIndex) screen.Effects {
	m.current = index
	m.paneSize = ui.Size{}
	return m.refreshPane()
}

func (m *Model) refreshPane() screen.Effects {
	return m.send(m.current, serverChanged{server: m.server, sources: m.sources})
}

func (m *Model) send(index paneIndex, msg tea.Msg) screen.Effects {
	pane, effects := m.panes[index].Update(msg)
	m.panes[index] = pane
	return effects
}

// View implements screen.Screen.
func (m Model) View() []ui.Line {
	return m.frame().View(append(m.header(), m.pane().View()...))
}
