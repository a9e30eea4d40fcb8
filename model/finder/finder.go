// Package finder is the dialog that finds a tool on any server.
package finder

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
	"patchbay/ui/markdown"
	"patchbay/ui/views"
)

// Model is the dialog.
type Model struct {
	// catalogs are those that the items were made from.
	catalogs []*mcp.Catalog
	items    *toolItems
	browser  widget.Browser
	size     ui.Size
}

// New returns the dialog, with the focus in its search.
func New(snapshot *workspace.Snapshot) Model {
	var m Model
	m.load(snapshot)
	m.browser.Act(keys.Search)
	return m
}

// load lists the tools anew only if some have changed, since a snapshot also comes with each line of a log.
func (m *Model) load(snapshot *workspace.Snapshot) {
	var catalogs []*mcp.Catalog
	for _, server := range snapshot.Servers {
		if len(server.Catalog.Enabled) > 0 {
			catalogs = append(catalogs, server.Catalog)
		}
	}
	if m.items != nil && slices.Equal(catalogs, m.catalogs) {
		return
	}
	m.catalogs = catalogs
	m.items = newToolItems(snapshot)
	m.browser.Load(m.items, "No server has a tool yet.", "Press esc to go back.")
}

// Title implements screen.Screen.
func (m Model) Title() string { return "Find a tool" }

// Typing implements screen.Screen.
func (m Model) Typing() bool { return true }

// Keys implements screen.Screen.
func (m Model) Keys() []keys.Shortcut {
	return append([]keys.Shortcut{keys.Enter.As("go to it"), keys.Back.Shown()}, m.browser.Keys()...)
}

// WheelAction implements screen.Scroller.
func (m Model) WheelAction(wheel screen.Wheel) keys.Action { return m.browser.WheelAction(wheel) }

// Update implements screen.Screen.
func (m Model) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Refresh:
		m.load(msg.Snapshot)
	case screen.Resize:
		m.size = msg.Size
	case screen.Typed:
		m.browser.Type(msg.Input)
	case keys.Action:
		effects = m.act(msg)
	}
	m.browser.Fit(m.size)
	return m, effects
}

func (m *Model) act(action keys.Action) screen.Effects {
	switch action {
	case keys.Back:
		return screen.Send(screen.Close{})
	case keys.Enter:
		i, ok := m.browser.Current()
		if !ok {
			return nil
		}
		chosen := m.items.tools[i]
		return screen.Send(screen.Close{}, screen.ShowTool{Server: chosen.server, Tool: chosen.Name})
	default:
		m.browser.Act(action)
		return nil
	}
}

// View implements screen.Screen.
func (m Model) View() []ui.Line { return m.browser.View() }

type serverTool struct {
	server string
	*tool.Definition
}

// toolItems implements widget.Items.
type toolItems struct {
	tools         []serverTool
	longestServer int
	longestName   int
}

func newToolItems(snapshot *workspace.Snapshot) *toolItems {
	items := &toolItems{}
	for _, server := range snapshot.Servers {
		for i := range server.Catalog.Enabled {
			definition := &server.Catalog.Enabled[i]
			items.tools = append(items.tools, serverTool{server: server.Name, Definition: definition})
			items.longestServer = max(items.longestServer, len(server.Name))
			items.longestName = max(items.longestName, len(definition.Name))
		}
	}
	return items
}

func (t *toolItems) Len() int         { return len(t.tools) }
func (t *toolItems) Key(i int) string { return t.tools[i].server + " " + t.tools[i].Name }

func (t *toolItems) Matches(i int, query string) bool {
	return widget.ContainsWords(query, t.tools[i].Name, t.tools[i].server, t.tools[i].Description)
}

// Rank takes a first word that is a part of the server's name for the SERVER of SERVER TOOL.
func (t *toolItems) Rank(i int, query string) widget.Rank {
	found := t.tools[i]
	rank := widget.RankName(query, found.Name)
	server, name, hasBoth := strings.Cut(strings.TrimSpace(query), " ")
	switch {
	case hasBoth && strings.EqualFold(server, found.server):
		return min(rank, widget.RankName(name, found.Name))
	case hasBoth && widget.Contains(server, found.server):
		// The same tool of the server that was named in full comes first.
		return min(rank, widget.RankName(name, found.Name)+1)
	default:
		return rank
	}
}

func (t *toolItems) Row(i, width int) ui.Line {
	found := t.tools[i]
	return slices.Concat(
		ui.Cell(ui.Muted(found.server), min(t.longestServer, width/4)),
		ui.Cell(ui.Text(ui.Brief(found.Name)), min(t.longestName, width*2/3)),
		ui.Line{ui.Faint(markdown.Summary(found.Description))},
	)
}

func (t *toolItems) Detail(i int) *ui.Page {
	page := &ui.Page{}
	views.ToolHeading(page, *t.tools[i].Definition)
	views.ToolBody(page, *t.tools[i].Definition)
	return page
}
