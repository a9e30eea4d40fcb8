package server

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/check"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

// checked brings the pane the outcome of a check.
type checked struct {
	report check.Report
	err    error
}

// checkPane shows the report of `patchbay mcp check`. It checks a connection only once it is looked at.
type checkPane struct {
	ctx    context.Context
	hub    Hub
	server *workspace.Server

	// connection is the one that was last checked.
	connection int64
	running    bool
	// awaitsRestart means that the last check ended the connection. The one that replaces it is not checked unasked,
	// or a server that dies of the check would be restarted for ever.
	awaitsRestart bool
	reader        widget.Reader
	size          ui.Size
}

func (p checkPane) Title() string   { return "Check" }
func (p checkPane) Typing() bool    { return p.reader.Typing() }
func (p checkPane) View() []ui.Line { return p.reader.View() }

func (p checkPane) canStart() bool { return !p.running && p.server != nil && p.server.Status == mcp.OK }

func (p checkPane) Keys() []keys.Shortcut {
	if p.canStart() && !p.Typing() {
		return append([]keys.Shortcut{keys.Enter.As("check again")}, p.reader.Keys()...)
	}
	return p.reader.Keys()
}

func (p checkPane) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		p.size = msg.Size
	case serverChanged:
		p.server = msg.server
		effects = p.refresh()
	case checked:
		p.takeReport(msg)
	case screen.Typed:
		p.reader.Type(msg.Input)
	case keys.Action:
		taken := p.reader.Act(msg)
		if !taken && p.canStart() {
			effects = p.start()
		}
	}
	p.reader.Fit(p.size)
	return p, effects
}

func (p *checkPane) refresh() screen.Effects {
	if p.server.Status != mcp.OK && !p.awaitsRestart {
		p.say("It is checked here once it is connected.")
	}
	if !p.canStart() || p.server.Connection == p.connection {
		return nil
	}
	if p.awaitsRestart {
		p.awaitsRestart = false
		p.connection = p.server.Connection
		return nil
	}
	return p.start()
}

func (p *checkPane) start() screen.Effects {
	p.connection = p.server.Connection
	p.running = true
	p.say("Checking the server. None of its tools is called…")
	return screen.Run(p.run)
}

func (p checkPane) run() tea.Msg {
	report, err := p.hub.Check(p.ctx, mcp.Caller{Label: "check"}, p.server.Name)
	return checked{report: report, err: err}
}

func (p *checkPane) takeReport(msg checked) {
	p.running = false
	p.awaitsRestart = msg.report.LostConnection
	if msg.err != nil {
		p.say("It could not be checked: " + msg.err.Error())
		return
	}
	page := &ui.Page{}
	page.Line(views.CheckSummary(msg.report)...)
	views.Check(page, msg.report)
	p.reader.Pager.Show(page)
}

func (p *checkPane) say(text string) {
	page := &ui.Page{}
	page.Text(themes.Muted, text)
	p.reader.Pager.Show(page)
}
