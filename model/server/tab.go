// Package server is one server's tab, with its numbered panes.
package server

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

// Tab is the tab. Keys and views go to the pane in view.
type Tab struct {
	screen.Screen
	*shared
	panes   []pane
	tools   *toolsPane
	current int
	above   int // rows above the pane
}

type pane struct {
	title string
	screen.Screen
}

// shared is what every pane needs.
type shared struct {
	host    Host
	backend Backend
	shorten func(path string) string
	server  *workspace.Server
}

// New returns a server's tab.
func New(host Host, backend Backend, shorten func(path string) string, server *workspace.Server) *Tab {
	s := &shared{host, backend, shorten, server}
	t := &Tab{shared: s, tools: &toolsPane{shared: s}}
	t.panes = []pane{
		{"Tools", t.tools},
		{"Resources", &offersPane{shared: s, kind: "resources", list: backend.Resources}},
		{"Prompts", &offersPane{shared: s, kind: "prompts", list: backend.Prompts}},
		{"Logs", newLogsPane(s)},
		{"Traffic", &trafficPane{shared: s}},
		{"Config", &configPane{shared: s}},
	}
	t.Screen = t.tools
	return t
}

// ShowTool puts the cursor on a tool.
func (t *Tab) ShowTool(name string) {
	t.show(0)
	t.tools.Find("")
	t.tools.Select(name)
}

// ShowsTools reports whether the first pane is in view.
func (t *Tab) ShowsTools() bool { return t.current == 0 }

// Subject is the tab's server.
func (t *Tab) Subject() *workspace.Server { return t.server }

// Refresh implements screen.Screen.
func (t *Tab) Refresh() tea.Cmd {
	if server, err := t.host.Snapshot().Find(t.server.Name); err == nil {
		t.server = server
	}
	return t.Screen.Refresh()
}

// Keys implements screen.Screen.
func (t *Tab) Keys() []keys.Offer {
	if t.Typing() {
		return t.Screen.Keys()
	}
	return append(t.Screen.Keys(), keys.Quiet(keys.Left, keys.Right, keys.Pane1, keys.Pane2, keys.Pane3, keys.Pane4, keys.Pane5, keys.Pane6)...)
}

// Act implements screen.Screen.
func (t *Tab) Act(action keys.Action) tea.Cmd {
	switch {
	case action == keys.Left:
		return t.show(t.current + len(t.panes) - 1)
	case action == keys.Right:
		return t.show(t.current + 1)
	case action >= keys.Pane1 && action <= keys.Pane6:
		return t.show(int(action - keys.Pane1))
	}
	return t.Screen.Act(action)
}

func (t *Tab) show(pane int) tea.Cmd {
	t.current = pane % len(t.panes)
	t.Screen = t.panes[t.current].Screen
	return t.Refresh()
}

// Wheel implements screen.Screen.
func (t *Tab) Wheel(x, y int, up bool) keys.Action { return t.Screen.Wheel(x, y-t.above, up) }

// View implements screen.Screen.
func (t *Tab) View(width, height int) []ui.Line {
	bar := ui.Line{ui.Space(2)}
	for i, pane := range t.panes {
		role := themes.Muted
		if i == t.current {
			role = themes.Active
		}
		bar = append(bar, ui.Faint(fmt.Sprint(i+1)+" "), ui.S(role, pane.title), ui.Space(2))
	}
	status := ui.Line{ui.Status(t.server.Status), ui.Space(1)}
	full := ui.Join(ui.Line{ui.Muted(string(t.server.Transport()))}, ui.Line{ui.Muted(string(t.server.Entry.Scope))}, status)
	if bar.Width()+full.Width() < width {
		status = full
	} else if bar.Width()+status.Width() >= width {
		status = nil
	}
	above := []ui.Line{ui.Spread(bar, status, width), nil}

	var trouble ui.Page
	views.Trouble(&trouble, t.server, t.shorten)
	if lines, room := ui.Indent(trouble.All(width-3), 2), height/4; len(lines) > 0 {
		if t.server.Status != mcp.OK && t.current == 0 {
			room = height
		}
		above = slices.Concat(above, lines[:min(len(lines), room)], []ui.Line{nil})
	}
	t.above = len(above)
	return ui.Stack(width, height, above, t.Screen.View, nil)
}
