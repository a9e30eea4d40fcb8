package model

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/model/chat"
	"patchbay/model/overview"
	"patchbay/model/server"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

// fixedTabs come before the tabs of the servers.
func (m *Model) fixedTabs() []*slot { return []*slot{m.overview, m.chat} }

// tabbedServers lists the servers that have a tab. A disabled one has a tab only while the person is in it.
func (m *Model) tabbedServers() []*workspace.Server {
	return slices.DeleteFunc(slices.Clone(m.snapshot.Servers), func(s *workspace.Server) bool {
		return s.Status == mcp.Disabled && m.serverTabs[s.Name] != m.tab
	})
}

func (m *Model) tabCount() int { return len(m.fixedTabs()) + len(m.tabbedServers()) }

// tabIndex returns the place of the current tab in the tab bar.
func (m *Model) tabIndex() int {
	fixed := m.fixedTabs()
	if at := slices.Index(fixed, m.tab); at >= 0 {
		return at
	}
	isCurrent := func(s *workspace.Server) bool { return m.serverTabs[s.Name] == m.tab }
	return len(fixed) + slices.IndexFunc(m.tabbedServers(), isCurrent)
}

func (m *Model) showTab(index int) tea.Cmd {
	fixed := m.fixedTabs()
	if index < len(fixed) {
		m.tab = fixed[index]
		return nil
	}
	return m.showServer(m.tabbedServers()[index-len(fixed)])
}

// showServer builds a server's tab the first time that it is shown. The Overview's cursor follows, so that the keys
// there act on the server that the person has just left.
func (m *Model) showServer(s *workspace.Server) tea.Cmd {
	if m.serverTabs[s.Name] == nil {
		m.serverTabs[s.Name] = m.newSlot(server.New(m.ctx, m.work.Hub, m.confinementServices(), s))
	}
	m.tab = m.serverTabs[s.Name]
	refreshed := m.sendSnapshot(m.overview)
	selected := m.send(m.overview, overview.Select{Server: s.Name})
	return tea.Batch(refreshed, selected)
}

func (m *Model) showTool(serverName, toolName string) tea.Cmd {
	s, err := m.snapshot.Find(serverName)
	if err != nil {
		m.fail(err)
		return nil
	}
	shown := m.showServer(s)
	refreshed := m.sendSnapshot(m.tab)
	selected := m.send(m.tab, server.SelectTool{Name: toolName})
	return tea.Batch(shown, refreshed, selected)
}

func (m *Model) closeTabsOfRemovedServers() {
	for name, tab := range m.serverTabs {
		if slices.ContainsFunc(m.snapshot.Servers, func(s *workspace.Server) bool { return s.Name == name }) {
			continue
		}
		delete(m.serverTabs, name)
		if m.tab == tab {
			m.tab = m.overview
		}
	}
}

func (m *Model) fitTabBar() {
	fixed := m.fixedTabs()
	servers := m.tabbedServers()
	label := func(index int, compact bool) ui.Line {
		if index < len(fixed) {
			return m.fixedLabel(fixed[index])
		}
		s := servers[index-len(fixed)]
		return serverLabel(s, m.tabRole(m.serverTabs[s.Name]), compact)
	}
	m.tabBar.Fit(m.size.Width, len(fixed)+len(servers), m.tabIndex(), label)
}

func (m *Model) fixedLabel(tab *slot) ui.Line {
	label := ui.Line{ui.S(m.tabRole(tab), tab.screen.Title())}
	if chatTab, ok := tab.screen.(chat.Model); ok {
		label = append(label, chatTab.Badge()...)
	}
	return label
}

func (m *Model) tabRole(tab *slot) themes.Role {
	if tab == m.tab {
		return themes.Active
	}
	return themes.Muted
}

// compactNameWidth is the room for a server's name in a crowded tab bar. The current tab's name is not cut to it.
const compactNameWidth = 10

func serverLabel(s *workspace.Server, role themes.Role, compact bool) ui.Line {
	name := ui.Line{ui.S(role, ui.Brief(s.Label()))}
	if compact && role != themes.Active {
		name = name.Truncate(compactNameWidth)
	}
	label := append(ui.Line{views.Glyph(s.Status), ui.Space(1)}, name...)
	if s.Status == mcp.OK && !compact {
		label = append(label, ui.Faint(" "+views.ToolCount(s.Catalog)))
	}
	if len(s.Catalog.Drifts) > 0 {
		label = append(label, ui.Warn(" !"))
	}
	return label
}
