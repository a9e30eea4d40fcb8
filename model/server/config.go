package server

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp"
	"patchbay/model/screen"
	"patchbay/themes"
	"patchbay/trust"
	"patchbay/ui"
	"patchbay/ui/views"
)

type configPane struct {
	screen.Reader
	*shared
}

func (p *configPane) Refresh() tea.Cmd {
	server, page := p.server, &ui.Page{}
	views.Definition(page, server.Entry.Masked())
	views.Source(page, server.Entry, p.shorten)
	page.Field("trust", ui.Text(describeTrust(server.Rule)))
	page.Field("fingerprint", ui.Muted(server.Entry.Fingerprint))
	if server.FilterForRun {
		page.Field("filter", ui.Text("the one in use was applied for this run, and is not the file's"))
	}
	if server.Status == mcp.OK || server.Dir != "" {
		page.Heading("Connection")
		views.Connection(page, server, p.shorten)
	}
	if server.Status == mcp.OK && server.Info.PID != 0 {
		page.Field("process", ui.Text(fmt.Sprint(server.Info.PID)))
	}
	if server.Status == mcp.OK && server.Info.Instructions != "" {
		page.Heading("The server's instructions")
		page.Text(themes.Text, server.Info.Instructions)
	}
	p.Document = page
	return nil
}

func describeTrust(rule trust.Rule) string {
	return map[trust.Rule]string{
		trust.Own:        "your own server",
		trust.Denied:     "denied",
		trust.Unreadable: "cannot be decided until your settings can be read",
		trust.Managed:    "decided by your administrator's list",
		trust.Flag:       "allowed for this run by --trust-project-mcp",
		trust.Once:       "allowed once, for this run",
		trust.Variable:   "decided by DEEPAGENTS_CODE_DANGEROUSLY_ENABLE_PROJECT_MCP_SERVERS",
		trust.Saved:      "allowed for this project, until changed",
		trust.Unapproved: "not approved",
	}[rule]
}
