package server

import (
	"strconv"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/settings"
	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/config"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/themes"
	"patchbay/trust"
	"patchbay/ui"
	"patchbay/ui/markdown"
	"patchbay/ui/views"
)

// configPane shows the server's entry, and what is known of its connection.
type configPane struct {
	reader widget.Reader
	size   ui.Size
}

func (p configPane) Title() string         { return "Config" }
func (p configPane) Typing() bool          { return p.reader.Typing() }
func (p configPane) Keys() []keys.Shortcut { return p.reader.Keys() }
func (p configPane) View() []ui.Line       { return p.reader.View() }

func (p configPane) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	switch msg := msg.(type) {
	case screen.Resize:
		p.size = msg.Size
	case serverChanged:
		p.reader.Pager.Show(configPage(msg.server, msg.sources))
	case screen.Typed:
		p.reader.Type(msg.Input)
	case keys.Action:
		p.reader.Act(msg)
	}
	p.reader.Fit(p.size)
	return p, nil
}

func configPage(server *workspace.Server, sources config.Sources) *ui.Page {
	page := &ui.Page{}
	views.Definition(page, server.Entry.Masked())
	views.Source(page, server.Entry, sources)
	page.Field("trust", ui.Text(describeRule(server.Rule)))
	page.Field("fingerprint", ui.Muted(server.Entry.Fingerprint))
	if server.FilterForRun {
		page.Field("filter", ui.Text("the one in use was applied for this run, and is not the file's"))
	}
	if server.Entry.Sharing.On {
		page.Field("shared", ui.Text("one process serves all your clients"), ui.Muted("  H ends that"))
	}
	addConfinement(page, server.Entry, sources)
	connected := server.Status == mcp.OK
	if connected || server.Dir != "" {
		page.Heading("Connection")
		views.Connection(page, server, sources)
	}
	if connected && server.Info.PID != 0 {
		page.Field("process", ui.Text(strconv.Itoa(server.Info.PID)))
	}
	if connected && server.Info.Instructions != "" {
		page.Heading("The server's instructions")
		markdown.Description(page, themes.Text, 0, server.Info.Instructions)
	}
	return page
}

func addConfinement(page *ui.Page, entry config.Entry, sources config.Sources) {
	if !entry.Confinement.On {
		if entry.CheckConfinable() == nil {
			page.Field("confined", ui.Text("no: it has all your access"), ui.Muted("  b confines it"))
		}
		return
	}
	page.Heading("Confined", ui.Muted("  b changes or lifts that"))
	views.Reach(page, entry.Confinement, sources.Home)
	page.Field("its folder", ui.Text(sources.Home.Abbreviate(entry.Confinement.Folder)))
}

func describeRule(rule trust.Rule) string {
	switch rule {
	case trust.Stopped:
		return "stopped by a restriction that patchbay cannot enforce"
	case trust.Own:
		return "your own server"
	case trust.Plugin:
		return "from a plugin that you enabled in dcode"
	case trust.Denied:
		return "denied"
	case trust.Unreadable:
		return "cannot be decided until your settings can be read"
	case trust.Managed:
		return "decided by your administrator's list"
	case trust.Flag:
		return "allowed for this run by --trust-project-mcp"
	case trust.Once:
		return "allowed once, for this run"
	case trust.Variable:
		return "decided by " + settings.EnabledVariable
	case trust.Saved:
		return "allowed for this project, until changed"
	default:
		return "not approved"
	}
}
