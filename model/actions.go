package model

import (
	"errors"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp/config/foreign"
	"patchbay/model/finder"
	"patchbay/model/keys"
	"patchbay/model/manage"
	"patchbay/model/permissions"
	"patchbay/model/widget"
)

// importsFound brings the servers of other clients, and the faults in those clients' files.
type importsFound struct {
	candidates []foreign.Candidate
	problems   []error
}

// globalKeys work on every tab.
func (m *Model) globalKeys() []keys.Shortcut {
	offOverview := m.tab != m.overview
	noServers := len(m.snapshot.Servers) == 0
	shortcuts := []keys.Shortcut{
		keys.NextTab.Shown(),
		keys.PreviousTab.Hidden(),
		keys.Add.Shown().HiddenIf(offOverview),
		keys.Import.Shown().HiddenIf(!noServers),
		keys.Search.Shown().HiddenIf(offOverview || noServers),
		keys.Trust.Shown().HiddenIf(offOverview),
		keys.Theme.Hidden(),
		keys.Back.Hidden(),
	}
	if noServers {
		shortcuts = append(shortcuts, keys.Demo.Shown())
	}
	return append(shortcuts, keys.Shown(keys.Help, keys.Quit)...)
}

// act takes one of the root's own actions.
func (m *Model) act(action keys.Action) tea.Cmd {
	switch action {
	case keys.Quit:
		return tea.Quit
	case keys.Demo:
		m.WantsDemo = true
		return tea.Quit
	case keys.Suspend:
		return tea.Suspend
	case keys.NextTab:
		return m.showTab((m.tabIndex() + 1) % m.tabCount())
	case keys.PreviousTab:
		return m.showTab((m.tabIndex() + m.tabCount() - 1) % m.tabCount())
	case keys.Back:
		m.tab = m.overview
	case keys.Help:
		m.open(rootID, widget.NewNote("Keys", m.helpPage()))
	case keys.Trust:
		m.open(rootID, permissions.New(m.work.Consent))
	case keys.Add:
		m.open(rootID, manage.NewAdd(m.work.Edits))
	case keys.Search:
		m.open(rootID, finder.New(m.snapshot))
	case keys.Import:
		return m.findImports
	case keys.Theme:
		return m.nextTheme()
	case keys.Reveal:
		m.reveal()
	case keys.OpenImage:
		return m.gallery.Open(m.work.Home.Shell)
	case keys.ShowWaiting:
		m.showHeldDialog()
	default:
		return m.actOnServer(m.selectedServer(), action)
	}
	return nil
}

func (m *Model) findImports() tea.Msg {
	candidates, problems := m.work.Edits.Importable()
	return importsFound{candidates: candidates, problems: problems}
}

func (m *Model) showImports(found importsFound) {
	if len(found.problems) > 0 {
		m.fail(errors.Join(found.problems...))
	}
	m.open(rootID, manage.NewImport(m.work.Edits, found.candidates))
}
