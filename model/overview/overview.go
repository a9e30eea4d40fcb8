// Package overview is the panel's first tab: a row for each server.
package overview

import (
	"slices"

	tea "charm.land/bubbletea/v2"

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
}

// New returns the Overview of a snapshot.
func New(snapshot *workspace.Snapshot, gateway string) Model {
	m := Model{gateway: gateway, snapshot: snapshot}
	m.list.SetCount(len(snapshot.Servers))
	return m
}

// Selected returns the server under the cursor, or nil if there are no servers.
func (m Model) Selected() *workspace.Server {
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
func (m Model) Keys() []keys.Shortcut { return keys.Moves(false) }

// Update implements screen.Screen.
func (m Model) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	switch msg := msg.(type) {
	case screen.Resize:
		m.size = msg.Size
	case screen.Refresh:
		m.refresh(msg.Snapshot)
	case Select:
		m.selectServer(msg.Server)
	case keys.Action:
		m.list.Move(msg.Move())
	}
	m.list.Fit(m.size.Inside().WithHeight(m.tableRows()))
	return m, nil
}

// refresh keeps the cursor on its server while others come and go.
func (m *Model) refresh(snapshot *workspace.Snapshot) {
	selected := m.Selected()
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
