package model

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/model/keys"
)

// StartOn makes the panel open on a server's tab, unless it resumes a thread. It must be called before Init.
func (m *Model) StartOn(name string) {
	s, err := m.snapshot.Find(name)
	if err == nil && m.tab == m.overview {
		m.startup = tea.Batch(m.startup, m.showServer(s))
	}
}

// withAdHocKeys gives the server of the command line the key that saves it, and blocks those that need its file.
func withAdHocKeys(s *workspace.Server, shortcuts []keys.Shortcut) []keys.Shortcut {
	if s.Entry.Scope != config.AdHoc {
		return shortcuts
	}
	all := []keys.Shortcut{keys.SaveServer.Shown()}
	for _, shortcut := range shortcuts {
		needsFile := slices.Contains([]keys.Action{keys.EditFile, keys.Switch, keys.Remove}, shortcut.Action)
		all = append(all, shortcut.OnlyIf(!needsFile, "It comes from the command line. Press S to save it first."))
	}
	return all
}
