// Package finder is the dialog that finds a tool on any server.
package finder

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/ui"
	"patchbay/ui/views"
)

type found struct {
	server string
	*tool.Definition
}

// Dialog is the dialog.
type Dialog struct {
	screen.Browser
	host  screen.Host
	show  func(server, tool string)
	tools []found
}

// New returns the dialog. show is called with the tool that the person chooses.
func New(host screen.Host, show func(server, tool string)) *Dialog {
	d := &Dialog{host: host, show: show}
	serverWidth, nameWidth := 0, 0
	for _, server := range host.Snapshot().Servers {
		for i := range server.Catalog.Enabled {
			d.tools = append(d.tools, found{server.Name, &server.Catalog.Enabled[i]})
			serverWidth, nameWidth = max(serverWidth, len(server.Name)), max(nameWidth, len(server.Catalog.Enabled[i].Name))
		}
	}
	d.Load(screen.Items{
		Count: len(d.tools),
		Key:   func(i int) string { return d.tools[i].server + " " + d.tools[i].Name },
		Matches: func(i int, query string) bool {
			return screen.Contains(query, d.tools[i].Name, d.tools[i].server, d.tools[i].Description)
		},
		Row: func(i, width int) ui.Line {
			return slices.Concat(ui.Cell(ui.Muted(d.tools[i].server), min(serverWidth, width/4)), ui.Cell(ui.Text(ui.Brief(d.tools[i].Name)), min(nameWidth, width*2/3)),
				ui.Line{ui.Faint(ui.Brief(d.tools[i].Description))})
		},
		Detail: func(i int) *ui.Page {
			page := &ui.Page{}
			views.ToolHeading(page, *d.tools[i].Definition)
			views.ToolBody(page, *d.tools[i].Definition)
			return page
		},
		Empty: []string{"No server has a tool yet.", "Press esc to go back."},
	})
	d.Take(keys.Search)
	return d
}

// Title implements screen.Dialog.
func (d *Dialog) Title() string { return "Find a tool" }

// Keys implements screen.Screen.
func (d *Dialog) Keys() []keys.Offer {
	return append([]keys.Offer{keys.As(keys.Enter, "go to it"), {Action: keys.Back}}, d.Browser.Keys()...)
}

// Act implements screen.Screen.
func (d *Dialog) Act(action keys.Action) tea.Cmd {
	switch i, ok := d.Current(); {
	case action == keys.Enter && ok:
		d.host.Close(d)
		d.show(d.tools[i].server, d.tools[i].Name)
	case action == keys.Back:
		d.host.Close(d)
	case action != keys.Enter:
		d.Take(action)
	}
	return nil
}
