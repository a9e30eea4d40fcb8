package server

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

type toolsPane struct {
	screen.Browser
	*shared
	shown *workspace.Server
}

func (p *toolsPane) Refresh() tea.Cmd {
	server, tools := p.server, p.server.Catalog.Tools
	if p.shown != nil && p.shown.Catalog == server.Catalog && len(p.shown.Drifts) == len(server.Drifts) {
		return nil
	}
	p.shown = server
	nameWidth := 0
	for i := range tools {
		nameWidth = max(nameWidth, len(tools[i].Name))
	}
	items := screen.Items{
		Count:   len(tools),
		Key:     func(i int) string { return tools[i].Name },
		Matches: func(i int, query string) bool { return screen.Contains(query, tools[i].Name, tools[i].Description) },
		Row:     func(i, width int) ui.Line { return toolRow(server, i, min(nameWidth, width-12)) },
		Detail:  func(i int) *ui.Page { return toolDetail(server, i) },
	}
	if server.Status == mcp.OK {
		items.Empty = []string{"This server has no tools.", "Press 2 for its resources, or 3 for its prompts."}
	}
	p.Load(items)
	return nil
}

func toolRow(server *workspace.Server, i, nameWidth int) ui.Line {
	definition := server.Catalog.Tools[i]
	name, note := ui.Text(ui.Brief(definition.Name)), ui.Muted(ui.Brief(definition.Description))
	if !server.Catalog.Rulings[i].Kept {
		name, note = ui.Faint(ui.Brief(definition.Name)), ui.Faint("filtered out")
	}
	if drift, drifted := server.Drifts[definition.Name]; drifted && drift.Before == "" {
		note = ui.S(themes.Warn, "! new")
	} else if drifted {
		note = ui.S(themes.Warn, "! changed")
	}
	return append(ui.Cell(name, nameWidth), note)
}

func toolDetail(server *workspace.Server, i int) *ui.Page {
	definition, page := server.Catalog.Tools[i], &ui.Page{}
	views.ToolHeading(page, definition)
	if _, err := server.Catalog.Find(server.Name, definition.Name); err != nil {
		page.Line(ui.Muted("This " + err.Error() + "."))
	}
	if drift, drifted := server.Drifts[definition.Name]; drifted {
		views.Warning(page, "This differs from what you last accepted. Read it, then press c to accept it.")
		page.Diff(drift.Diff())
		page.Gap()
	}
	views.ToolBody(page, definition)
	return page
}

func (p *toolsPane) Keys() []keys.Offer {
	i, ok := p.Current()
	if !ok || p.Typing() {
		return p.Browser.Keys()
	}
	_, drifted := p.shown.Drifts[p.shown.Catalog.Tools[i].Name]
	call := keys.If(p.shown.Catalog.Rulings[i].Kept, keys.Enter, "This tool is filtered out. Press f to change the filter.")
	call.Label = "call"
	return append([]keys.Offer{
		call,
		keys.If(drifted, keys.AcceptTool, "This tool has not changed."),
		keys.If(len(p.shown.Drifts) > 0, keys.AcceptTools, "No tool has changed."),
	}, p.Browser.Keys()...)
}

func (p *toolsPane) Act(action keys.Action) tea.Cmd {
	if p.Take(action) {
		return nil
	}
	i, _ := p.Current()
	server, tools := p.shown, p.shown.Catalog.Tools
	switch action {
	case keys.Enter:
		return p.host.CallTool(server, tools[i])
	case keys.AcceptTool:
		tools = tools[i : i+1]
	}
	tools = slices.DeleteFunc(slices.Clone(tools), func(definition tool.Definition) bool { return server.Drifts[definition.Name].After == "" })
	return screen.Attempt(p.host, "Accepted "+ui.Count(len(tools), "change")+".", func() error { return p.backend.AcceptTools(server, tools) })
}
