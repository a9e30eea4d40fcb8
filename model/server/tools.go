package server

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
	"patchbay/ui/markdown"
	"patchbay/ui/views"
)

// toolsPane lists the server's tools.
type toolsPane struct {
	hub     Hub
	server  *workspace.Server
	browser widget.Browser
	size    ui.Size
	// lastSelected brings the cursor back to its tool after a restart, during which the list is empty.
	lastSelected string
}

func (p toolsPane) Title() string   { return "Tools" }
func (p toolsPane) Typing() bool    { return p.browser.Typing() }
func (p toolsPane) View() []ui.Line { return p.browser.View() }

func (p toolsPane) position() ui.Line { return p.browser.Position() }

func (p toolsPane) WheelAction(wheel screen.Wheel) keys.Action { return p.browser.WheelAction(wheel) }

func (p toolsPane) Keys() []keys.Shortcut {
	i, ok := p.browser.Current()
	if !ok || p.Typing() {
		return p.browser.Keys()
	}
	catalog := p.server.Catalog
	_, changed := catalog.Drifts[catalog.Tools[i].Name]
	const filteredOut = "This tool is filtered out. Press f to change the filter."
	own := []keys.Shortcut{
		keys.Enter.As("call").OnlyIf(catalog.Matches[i].Kept, filteredOut),
		keys.AcceptTool.Shown().OnlyIf(changed, "This tool has not changed."),
		keys.AcceptTools.Shown().OnlyIf(len(catalog.Drifts) > 0, "No tool has changed."),
	}
	return append(own, p.browser.Keys()...)
}

func (p toolsPane) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		p.size = msg.Size
	case serverChanged:
		p.refresh(msg.server)
	case SelectTool:
		p.browser.ClearSearch()
		p.browser.Select(msg.Name)
	case screen.Typed:
		p.browser.Type(msg.Input)
	case keys.Action:
		effects = p.act(msg)
	}
	p.browser.Fit(p.size)
	return p, effects
}

// refresh goes through the tools only when there is a new catalog, since there may be many thousands.
func (p *toolsPane) refresh(server *workspace.Server) {
	isSame := p.server != nil && p.server.Catalog == server.Catalog
	if i, ok := p.browser.Current(); ok {
		p.lastSelected = p.server.Catalog.Tools[i].Name
	}
	wasEmpty := p.server != nil && len(p.server.Catalog.Tools) == 0
	p.server = server
	if isSame {
		return
	}
	var advice []string
	if server.Status == mcp.OK {
		advice = []string{"This server has no tools.", "Press 2 for its resources, or 3 for its prompts."}
	}
	p.browser.Load(newToolItems(server), advice...)
	if wasEmpty {
		p.browser.Select(p.lastSelected)
	}
}

func (p *toolsPane) act(action keys.Action) screen.Effects {
	taken := p.browser.Act(action)
	if taken {
		return nil
	}
	i, _ := p.browser.Current()
	tools := p.server.Catalog.Tools
	switch action {
	case keys.Enter:
		return screen.Send(screen.CallTool{Server: p.server, Tool: tools[i]})
	case keys.AcceptTool:
		return p.accept(tools[i : i+1])
	case keys.AcceptTools:
		return p.accept(tools)
	default:
		return nil
	}
}

// accept takes the changes to tools as they are shown now, whatever the server lists meanwhile.
func (p toolsPane) accept(tools []tool.Definition) screen.Effects {
	var changed []tool.Definition
	for _, definition := range tools {
		if _, ok := p.server.Catalog.Drifts[definition.Name]; ok {
			changed = append(changed, definition)
		}
	}
	done := "Accepted " + ui.Count(len(changed), "change") + "."
	return screen.Attempt(done, func() error { return p.hub.AcceptTools(p.server.Name, changed) })
}

// toolItems implements widget.Items.
type toolItems struct {
	server      string
	catalog     *mcp.Catalog
	longestName int
}

func newToolItems(server *workspace.Server) toolItems {
	items := toolItems{server: server.Name, catalog: server.Catalog}
	for i := range server.Catalog.Tools {
		items.longestName = max(items.longestName, len(server.Catalog.Tools[i].Name))
	}
	return items
}

func (t toolItems) Len() int         { return len(t.catalog.Tools) }
func (t toolItems) Key(i int) string { return t.catalog.Tools[i].Name }

func (t toolItems) Matches(i int, query string) bool {
	definition := &t.catalog.Tools[i]
	return widget.ContainsWords(widget.WithoutServer(query, t.server), definition.Name, definition.Description)
}

func (t toolItems) Rank(i int, query string) widget.Rank {
	return widget.RankName(widget.WithoutServer(query, t.server), t.catalog.Tools[i].Name)
}

func (t toolItems) Row(i, width int) ui.Line {
	definition := t.catalog.Tools[i]
	name := ui.Text(ui.Brief(definition.Name))
	note := ui.Muted(markdown.Summary(definition.Description))
	if !t.catalog.Matches[i].Kept {
		name = ui.Faint(ui.Brief(definition.Name))
		note = ui.Faint("filtered out")
	}
	if drift, changed := t.catalog.Drifts[definition.Name]; changed && drift.Before == "" {
		note = ui.Warn("! new")
	} else if changed {
		note = ui.Warn("! changed")
	}
	return ui.NamedRow(name, t.longestName, note, width)
}

// NarrowestRow implements widget.NarrowItems.
func (t toolItems) NarrowestRow() int { return t.longestName }

func (t toolItems) Detail(i int) *ui.Page {
	definition := t.catalog.Tools[i]
	page := &ui.Page{}
	views.ToolHeading(page, definition)
	if !t.catalog.Matches[i].Kept {
		_, why := t.catalog.Find(t.server, definition.Name)
		page.Line(ui.Muted(fmt.Sprintf("This %v.", why)))
	}
	if drift, changed := t.catalog.Drifts[definition.Name]; changed {
		views.Warning(page, "This differs from what you last accepted. Read it, then press c to accept it.")
		page.Diff(drift.Diff())
		page.Gap()
	}
	views.ToolBody(page, definition)
	return page
}
