// Package overview is the panel's first tab: a row for each server, above the calls and the clients of all of the
// person's patchbay processes.
package overview

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/presence"
	"patchbay/internal/workspace"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/ui"
)

// Select puts the cursor on a server.
type Select struct {
	Server string
}

// Model is the Overview.
type Model struct {
	// gateway is the address that the gateway listens on, if it does.
	gateway  string
	snapshot *workspace.Snapshot
	list     ui.List
	size     ui.Size
	// enlarged means that the calls and the clients have the whole tab.
	enlarged bool

	services Services
	// watching is nil while the Overview is out of view.
	watching *watcher
	meter    meter

	// now is the time of the latest news, which tells today's times from others.
	now     time.Time
	feed    feed
	clients []presence.Client
	usages  usages
}

// New returns the Overview of a snapshot.
func New(services Services, snapshot *workspace.Snapshot, gateway string) Model {
	m := Model{services: services, gateway: gateway, snapshot: snapshot}
	m.list.SetCount(len(snapshot.Servers))
	return m
}

// Selected returns the server under the cursor, or nil if none is in view.
func (m Model) Selected() *workspace.Server {
	if m.enlarged {
		return nil
	}
	return m.underCursor()
}

func (m Model) underCursor() *workspace.Server {
	if len(m.snapshot.Servers) == 0 {
		return nil
	}
	return m.snapshot.Servers[m.list.Cursor()]
}

// Title implements screen.Screen.
func (m Model) Title() string { return "Overview" }

// Typing implements screen.Screen.
func (m Model) Typing() bool { return false }

// Keys implements screen.Screen. A server's own keys belong to the root, since they work in its tab too.
func (m Model) Keys() []keys.Shortcut {
	shortcuts := append(keys.Moves(false), keys.Hidden(keys.Activity, keys.DetailUp, keys.DetailDown)...)
	if m.enlarged {
		return append(shortcuts, keys.Back.Shown())
	}
	return shortcuts
}

// Update implements screen.Screen.
func (m Model) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		m.size = msg.Size
	case screen.Refresh:
		m.refresh(msg.Snapshot)
	case Select:
		m.selectServer(msg.Server)
	case Visibility:
		effects = m.setVisibility(msg.InView)
	case news:
		effects = m.takeNews(msg)
	case measured:
		effects = m.takeMeasured(msg)
	case keys.Action:
		m.act(msg)
	}
	m.list.Fit(m.size.Inside().WithHeight(m.tableRows()))
	if m.feed.skipped != 0 {
		m.feed.fit(m.feedRows(m.layout().feed))
	}
	effects = effects.And(m.followProcesses())
	return m, effects
}

func (m *Model) act(action keys.Action) {
	switch {
	case action == keys.Activity || action == keys.Back:
		m.enlarged = !m.enlarged
		m.feed.skipped = 0
	case m.enlarged || action == keys.DetailUp || action == keys.DetailDown:
		m.feed.scroll(action, m.feedRows(m.layout().feed))
	default:
		m.list.Move(action.Move())
	}
}

// refresh keeps the cursor on its server while others come and go.
func (m *Model) refresh(snapshot *workspace.Snapshot) {
	selected := m.underCursor()
	m.snapshot = snapshot
	m.list.SetCount(len(snapshot.Servers))
	if selected != nil {
		m.selectServer(selected.Name)
	}
}

func (m *Model) selectServer(name string) {
	at := slices.IndexFunc(m.snapshot.Servers, func(server *workspace.Server) bool { return server.Name == name })
	if at >= 0 {
		m.list.Select(at)
	}
}
