package overview

import (
	"slices"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

const (
	// detailRows is the room that the table leaves for the selected server, with its frame.
	detailRows = 7
	// feedShare is the part of the height that the table leaves for the feed.
	feedShare = 5
	// tableFrameRows is the table's frame, and the names of its columns.
	tableFrameRows = 3
)

// tableRows is the number of servers that are in view.
func (m Model) tableRows() int {
	room := m.size.Height - len(m.notices()) - tableFrameRows
	return min(len(m.snapshot.Servers), max(room-detailRows-m.size.Height/feedShare, room/2, 1))
}

// View implements screen.Screen.
func (m Model) View() []ui.Line {
	if m.enlarged {
		return m.activityPanes(m.layout())
	}
	notices := m.notices()
	server := m.Selected()
	if server == nil {
		pane := ui.NewPane(m.size.Shorter(len(notices)), "Servers", true)
		return append(notices, pane.View(append([]ui.Line{nil}, m.firstSteps()...))...)
	}
	panes := m.layout()
	return slices.Concat(notices, m.tablePane(), m.serverPanes(server, panes), m.activityPanes(panes))
}

func (m Model) serverPanes(server *workspace.Server, panes layout) []ui.Line {
	detail := detailPane(server, panes)
	if panes.tools.Height == 0 {
		return detail
	}
	return joinPanes(detail, panes.detail, toolsPane(server.Catalog.Enabled, panes.tools), m.size.Width)
}

func (m Model) activityPanes(panes layout) []ui.Line {
	switch {
	case panes.feed.Height == 0:
		return nil
	case panes.clients.Height == 0:
		return m.feedPane(panes.feed, m.clientsInBrief(contentWidth(panes.feed)-ui.Margin))
	default:
		return joinPanes(m.feedPane(panes.feed, nil), panes.feed, m.clientsPane(panes.clients), m.size.Width)
	}
}

// joinPanes puts the second pane beside the first if that has left room in the width, and otherwise below it.
func joinPanes(first []ui.Line, firstSize ui.Size, second []ui.Line, width int) []ui.Line {
	if firstSize.Width < width {
		return ui.Beside(first, firstSize.Width, second)
	}
	return append(first, second...)
}

func (m Model) tablePane() []ui.Line {
	servers := m.snapshot.Servers
	columns := newTable(servers, m.list.RowWidth())
	if m.services.Measure != nil {
		columns.addMemory(servers, m.usages)
	}
	header := append(ui.Line{ui.Space(ui.Margin)}, columns.header()...)
	rows := m.list.View(func(i, _ int) ui.Line { return columns.row(servers[i]) })
	pane := ui.NewPane(m.size.WithHeight(len(rows)+tableFrameRows), "Servers", true)
	pane.Note = m.list.Position()
	return pane.View(append([]ui.Line{header}, rows...))
}

// notices are about the files and the run as a whole, and not about one server.
func (m Model) notices() []ui.Line {
	var page ui.Page
	for _, problem := range m.snapshot.Problems {
		page.Hang(ui.Line{ui.Error("✕ ")}, ui.Text(problem))
	}
	for _, warning := range m.snapshot.Policy.Settings.Warnings {
		views.Warning(&page, warning)
	}
	if m.gateway != "" {
		page.Hang(ui.Line{ui.S(themes.OK, "● ")},
			ui.Text("The gateway is on. "),
			ui.Muted("For a client's entry: "),
			ui.Code("patchbay gateway --print-config CLIENT --listen "+m.gateway))
	}
	return ui.AtMost(page.Indented(m.size.Width), m.size.Height/2)
}

// firstSteps is shown in place of the table while there are no servers.
func (m Model) firstSteps() []ui.Line {
	width := m.size.Inside().Width
	files := m.snapshot.Files
	if len(files) == 0 || files[0].Scope != config.User {
		return ui.Notice(width,
			"No servers are loaded: --no-mcp loads none, and --agent only its connectors.",
			"Press tab for the chat, or start patchbay without that flag to see your own.")
	}
	lines := append(ui.Notice(width, "You have no MCP servers yet."),
		step("a", "Add one: a command, an address, pasted JSON or a preset"),
		step("i", "Import yours from Claude, Cursor, VS Code, Gemini CLI or Codex"),
		step("D", "Try the demo, on sample servers in a throw-away home"),
		nil,
		ui.Line{ui.Muted("  patchbay reads these files, and follows them as they change:")})
	for _, file := range files {
		lines = append(lines, ui.Line{ui.Space(4), ui.Code(m.snapshot.Sources.Shorten(file.Path))})
	}
	return lines
}

func step(key, text string) ui.Line {
	return ui.Line{ui.S(themes.Active, "    "+key+"  "), ui.Text(text)}
}
