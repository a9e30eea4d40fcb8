package overview

import (
	"fmt"

	"patchbay/internal/workspace"
	"patchbay/mcp/tool"
	"patchbay/ui"
	"patchbay/ui/views"
)

const (
	// sideBySideWidth is the width from which the lower panes share their rows.
	sideBySideWidth = 110
	maxDetailWidth  = 84
	// minToolsRows is the least room for a pane of tools below the detail, with its frame.
	minToolsRows  = 6
	maxNamedTools = 40
)

// lowerPanes fills the room below the table. The selected server's detail takes what it needs, and its tools have
// the rest: beside it when wide, below it when tall, and otherwise one of its fields.
func (m Model) lowerPanes(server *workspace.Server, size ui.Size) []ui.Line {
	page := m.detail(server)
	tools := server.Catalog.Enabled
	if len(tools) == 0 {
		return detailPane(server, page, size)
	}
	if size.Width >= sideBySideWidth {
		left := ui.Size{Width: min(size.Width*11/20, maxDetailWidth), Height: size.Height}
		return ui.Beside(detailPane(server, page, left), left.Width, toolsPane(tools, size.Narrower(left.Width)))
	}
	upper := size.WithHeight(len(page.Indented(size.Inside().Width)) + 2)
	if lower := size.Shorter(upper.Height); lower.Height >= minToolsRows {
		return append(detailPane(server, page, upper), toolsPane(tools, lower)...)
	}
	page.Field("tools", toolNames(tools)...)
	return detailPane(server, page, size)
}

func (m Model) detail(server *workspace.Server) *ui.Page {
	page := &ui.Page{}
	sources := m.snapshot.Sources
	views.Trouble(page, server, sources)
	page.Gap()
	if server.Entry.Err == nil {
		label := "command"
		if server.Entry.Remote() {
			label = "url"
		}
		page.Field(label, ui.Code(views.Target(server.Entry.Spec)))
	}
	views.Source(page, server.Entry, sources)
	views.Connection(page, server, sources)
	return page
}

func detailPane(server *workspace.Server, page *ui.Page, size ui.Size) []ui.Line {
	pane := ui.Pane{Size: size, Title: ui.Line{ui.Strong(server.Name)}}
	return pane.View(page.Indented(size.Inside().Width))
}

// toolsPane lists as many tools as fit.
func toolsPane(tools []tool.Definition, size ui.Size) []ui.Line {
	inside := size.Inside()
	shown := tools[:min(len(tools), inside.Height)]
	longestName := 0
	for i := range shown {
		longestName = max(longestName, len(shown[i].Name))
	}
	width := inside.Width - ui.Margin - 1
	rows := make([]ui.Line, len(shown))
	for i := range shown {
		name := ui.Text(ui.Brief(shown[i].Name))
		rows[i] = ui.NamedRow(name, longestName, ui.Muted(ui.Brief(shown[i].Description)), width).Truncate(width)
	}
	pane := ui.NewPane(size, "Tools", false)
	pane.Footer = remainder(len(tools) - len(shown))
	return pane.View(ui.Indent(rows, ui.Margin))
}

func toolNames(tools []tool.Definition) ui.Line {
	var names []ui.Line
	for _, definition := range tools[:min(len(tools), maxNamedTools)] {
		names = append(names, ui.Line{ui.Text(ui.Brief(definition.Name))})
	}
	return ui.Join(append(names, remainder(len(tools)-maxNamedTools))...)
}

// remainder counts the tools that are left out, if any are.
func remainder(count int) ui.Line {
	if count <= 0 {
		return nil
	}
	return ui.Line{ui.Muted(fmt.Sprintf("and %d more", count))}
}
