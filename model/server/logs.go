package server

import (
	tea "charm.land/bubbletea/v2"

	"patchbay/mcp/journal"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
	"patchbay/ui/views"
)

// logsPane follows the log until the person pauses or scrolls back.
type logsPane struct {
	hub    Hub
	server string
	log    journal.View[journal.Line]
	reader widget.Reader
	size   ui.Size
}

func newLogsPane(hub Hub) logsPane {
	pane := logsPane{hub: hub}
	pane.reader.Pager.Follow = true
	return pane
}

func (p logsPane) Title() string   { return "Logs" }
func (p logsPane) Typing() bool    { return p.reader.Typing() }
func (p logsPane) following() bool { return p.reader.Pager.Follow }

func (p logsPane) Keys() []keys.Shortcut {
	if p.Typing() {
		return p.reader.Keys()
	}
	return append(followKeys(p.following()), p.reader.Keys()...)
}

func (p logsPane) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		p.size = msg.Size
	case serverChanged:
		p.server = msg.server.Name
	case screen.Typed:
		p.reader.Type(msg.Input)
	case keys.Action:
		effects = p.act(msg)
	}
	if p.following() {
		p.log = p.hub.Log(p.server)
		p.reader.Pager.Show(views.Log{View: p.log})
	}
	p.reader.Fit(p.size.Shorter(len(pausedLine(p.following()))))
	return p, effects
}

func (p *logsPane) act(action keys.Action) screen.Effects {
	switch action {
	case keys.Save:
		return export(p.server+"-log", p.log)
	case keys.Pause:
		p.reader.Pager.Follow = !p.following()
	default:
		p.reader.Act(action)
	}
	return nil
}

func (p logsPane) View() []ui.Line {
	if p.log.Len == 0 {
		return ui.Notice(p.size.Width,
			"Nothing has been logged.", "The server's stderr and its log messages appear here once it runs.")
	}
	return append(p.reader.View(), pausedLine(p.following())...)
}
