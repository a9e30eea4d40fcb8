package model

import (
	"maps"
	"slices"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/model/screen"
	"patchbay/model/server"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

// The fixed tabs have names that no server can have.
const (
	overviewTab = " Overview"
	chatTab     = " Chat"
)

// tab is a screen in the tab bar.
type tab interface {
	screen.Screen
	// Subject is the server that the server keys act on, or nil.
	Subject() *workspace.Server
}

func fixedTabs() []string { return []string{overviewTab, chatTab} }

func (m *Model) tabCount() int { return len(fixedTabs()) + len(m.snapshot.Servers) }

func (m *Model) tabName(i int) string {
	if fixed := fixedTabs(); i < len(fixed) {
		return fixed[i]
	}
	return m.snapshot.Servers[i-len(fixedTabs())].Name
}

func (m *Model) tabIndex() int {
	if at := slices.IndexFunc(m.snapshot.Servers, func(s *workspace.Server) bool { return s.Name == m.tab }); at >= 0 {
		return len(fixedTabs()) + at
	}
	return max(slices.Index(fixedTabs(), m.tab), 0)
}

func (m *Model) showTab(i int) { m.tab = m.tabName((i + m.tabCount()) % m.tabCount()) }

// currentTab builds a server's tab the first time that it is shown.
func (m *Model) currentTab() tab {
	at := m.tabIndex() - len(fixedTabs())
	if m.tab == chatTab {
		return m.chat
	} else if at < 0 {
		return m.overview
	}
	if m.serverTabs[m.tab] == nil {
		m.serverTabs[m.tab] = server.New(m, m.work, m.shorten, m.snapshot.Servers[at])
	}
	return m.serverTabs[m.tab]
}

// ShowOverview implements chat.Host.
func (m *Model) ShowOverview() { m.tab = overviewTab }

// showServer is nil if the server has gone.
func (m *Model) showServer(name string) *server.Tab {
	m.tab = name
	m.pruneTabs()
	tab, _ := m.currentTab().(*server.Tab)
	return tab
}

func (m *Model) inToolsPane() bool {
	tab, ok := m.currentTab().(*server.Tab)
	return ok && tab.ShowsTools()
}

func (m *Model) pruneTabs() {
	m.tab = m.tabName(m.tabIndex())
	maps.DeleteFunc(m.serverTabs, func(name string, _ *server.Tab) bool {
		return !slices.ContainsFunc(m.snapshot.Servers, func(s *workspace.Server) bool { return s.Name == name })
	})
}

func (m *Model) tabLabel(i int) ui.Line {
	role := themes.Muted
	if m.tabName(i) == m.tab {
		role = themes.Active
	}
	if m.tabName(i) == chatTab {
		return append(ui.Line{ui.S(role, chatTab[1:])}, m.chat.Badge()...)
	} else if i < len(fixedTabs()) {
		return ui.Line{ui.S(role, overviewTab[1:])}
	}
	server := m.snapshot.Servers[i-len(fixedTabs())]
	label := ui.Line{ui.Glyph(server.Status), ui.Space(1), ui.S(role, ui.Brief(server.Name))}
	if server.Status == mcp.OK {
		label = append(label, ui.Faint(" "+views.ToolCount(server.Catalog)))
	}
	if len(server.Drifts) > 0 {
		label = append(label, ui.S(themes.Warn, " !"))
	}
	return label
}
