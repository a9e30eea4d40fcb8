package model

import (
	"strings"

	"patchbay/model/keys"
	"patchbay/ui"
)

// helpKeysWidth is the room for the names of a binding's keys.
const helpKeysWidth = 18

// helpPage lists every key. The groups of the tab in view come first, since a small window shows little more.
func (m *Model) helpPage() *ui.Page {
	// Each of these actions stands for its group.
	local := []keys.Action{keys.Pane1, keys.Open}
	switch m.tab {
	case m.overview:
		local = []keys.Action{keys.Activity, keys.Open}
	case m.chat:
		local = []keys.Action{keys.Browse}
	}
	page := &ui.Page{}
	for _, group := range keys.TableFrom(local...) {
		page.Heading(group.Title)
		for _, binding := range group.Bindings {
			addBinding(page, binding)
		}
	}
	return page
}

// addBinding gives each key a row of its own if they do not fit side by side.
func addBinding(page *ui.Page, binding keys.Binding) {
	rows := []string{strings.Join(binding.Names(), "  ")}
	if (ui.Line{ui.Text(rows[0])}).Width() > helpKeysWidth {
		rows = binding.Names()
	}
	page.Hang(ui.Cell(ui.Accent(rows[0]), helpKeysWidth), ui.Text(binding.Help))
	for _, name := range rows[1:] {
		page.Line(ui.Accent(name))
	}
}
