package server

import (
	"slices"
	"strconv"

	"patchbay/mcp"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

// listPane is a pane with a cursor, whose place the frame shows.
type listPane interface {
	position() ui.Line
}

// frame has the numbered panes in its top edge, and as many facts about the server as fit beside them.
func (m Model) frame() ui.Pane {
	frame := ui.Pane{Size: m.size, Title: m.paneBar(true), Focused: true}
	if frame.Title.Width() > frame.CaptionWidth() {
		frame.Title = m.paneBar(false)
	}
	if list, ok := m.pane().(listPane); ok {
		frame.Footer = list.position()
	}
	status := ui.Line{views.Status(m.server.Status)}
	transport := ui.Line{ui.Muted(string(m.server.Transport()))}
	if m.server.Entry.Confinement.On {
		transport = ui.Line{ui.Accent("confined")}
	}
	scope := ui.Line{ui.Muted(string(m.server.Entry.Scope))}
	frame.Note = ui.Join(transport, scope, status)
	if !frame.HasRoomForNote() {
		frame.Note = status
	}
	return frame
}

// paneBar numbers the panes. It names the current one, and the others too if namesAll is set.
func (m Model) paneBar(namesAll bool) ui.Line {
	var bar ui.Line
	for i, pane := range m.panes {
		if i > 0 {
			bar = append(bar, ui.Space(2))
		}
		bar = append(bar, ui.Faint(strconv.Itoa(i+1)))
		if paneIndex(i) == m.current {
			bar = append(bar, ui.Space(1), ui.S(themes.Active, pane.Title()))
		} else if namesAll {
			bar = append(bar, ui.Space(1), ui.Muted(pane.Title()))
		}
	}
	return bar
}

// header is whatever is wrong with the server.
func (m Model) header() []ui.Line {
	var trouble ui.Page
	views.Trouble(&trouble, m.server, m.sources)
	inside := m.size.Inside()
	refusals := m.refusals.Lines(inside.Width)
	if trouble.Len() == 0 && len(refusals) == 0 {
		return nil
	}
	lines := trouble.Indented(inside.Width)
	if m.server.Status != mcp.OK && m.ShowsTools() {
		return append(ui.AtMost(slices.Concat(refusals, lines), inside.Height), nil)
	}
	return slices.Concat(refusals, ui.AtMost(lines, inside.Height/4), []ui.Line{ui.Rule(inside.Width)})
}
