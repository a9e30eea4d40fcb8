package overview

import (
	"fmt"

	"patchbay/internal/presence"
	"patchbay/internal/workspace"
	"patchbay/mcp/tool"
	"patchbay/ui"
	"patchbay/ui/markdown"
	"patchbay/ui/views"
)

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
	if confinement := server.Entry.Confinement; confinement.On {
		page.Field("confined", views.Grants(confinement.Grants, sources.Home)...)
	}
	if process, runs := presence.ProcessOf(server); runs {
		page.Field("process", m.usages.describe(process)...)
	}
	views.Connection(page, server, sources)
	return page
}

// detailPane draws the selected server. If its tools have no pane, they are named in the bottom edge.
func detailPane(server *workspace.Server, panes layout) []ui.Line {
	pane := ui.Pane{Size: panes.detail, Title: ui.Line{ui.Strong(server.Name)}}
	if panes.tools.Height == 0 {
		pane.Footer = toolNames(server.Catalog.Enabled, pane.CaptionWidth())
	}
	return pane.View(panes.detailLines)
}

// toolsPane lists as many tools as fit.
func toolsPane(tools []tool.Definition, size ui.Size) []ui.Line {
	inside := size.Inside()
	shown := tools[:min(len(tools), inside.Height)]
	longestName := 0
	for i := range shown {
		longestName = max(longestName, len(shown[i].Name))
	}
	width := contentWidth(size)
	rows := make([]ui.Line, len(shown))
	for i := range shown {
		name := ui.Text(ui.Brief(shown[i].Name))
		summary := ui.Muted(markdown.Summary(shown[i].Description))
		rows[i] = ui.NamedRow(name, longestName, summary, width).Truncate(width)
	}
	pane := ui.NewPane(size, "Tools", false)
	pane.Footer = remainder(len(tools) - len(shown))
	return pane.View(ui.Indent(rows, ui.Margin))
}

func toolNames(tools []tool.Definition, width int) ui.Line {
	return nameSome(len(tools), width, func(i int) ui.Line { return ui.Line{ui.Muted(ui.Brief(tools[i].Name))} })
}

// nameSome names as many of count things as fit whole in a line, and counts the rest.
func nameSome(count, width int, name func(i int) ui.Line) ui.Line {
	var line ui.Line
	for i := range count {
		longer := ui.Join(line, name(i))
		if ui.Join(longer, remainder(count-i-1)).Width() > width {
			return ui.Join(line, remainder(count-i))
		}
		line = longer
	}
	return line
}

// remainder counts the rows that are left out, if any are.
func remainder(count int) ui.Line {
	if count <= 0 {
		return nil
	}
	return ui.Line{ui.Muted(fmt.Sprintf("and %d more", count))}
}
