package model

import (
	"cmp"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/screen"
	"patchbay/themes"
)

func (m *Model) chooseTheme() {
	name := m.snapshot.Policy.Settings.Theme
	if name == m.pickedTheme {
		m.pickedTheme = ""
	}
	switch name = cmp.Or(m.pickedTheme, name); {
	case m.noColor:
		name = themes.NoColor
	case slices.Contains(themes.Names(), name):
	case m.lightTerminal:
		name = "light"
	default:
		name = "dark"
	}
	if m.theme == nil || m.theme.Name != name {
		m.theme = themes.New(name)
	}
}

// nextTheme goes through the themes, and then back to following the terminal's background.
func (m *Model) nextTheme() tea.Cmd {
	if m.noColor {
		m.Say("NO_COLOR is set, so there are no colours to change.")
		return nil
	}
	cycle := append(themes.Names(), "auto")
	name := cycle[(slices.Index(cycle, cmp.Or(m.pickedTheme, m.snapshot.Policy.Settings.Theme))+1)%len(cycle)]
	m.pickedTheme = name
	m.chooseTheme()
	return screen.Attempt(m, "Theme: "+name+".", func() error { return m.work.SetOption("patchbay", "theme", name) })
}
