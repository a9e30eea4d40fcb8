package overview

import (
	"fmt"
	"path/filepath"

	"patchbay/internal/presence"
	"patchbay/themes"
	"patchbay/ui"
)

// widthForSince is the width from which a client's row has room for a word before its time.
const widthForSince = 50

func (m Model) clientsPane(size ui.Size) []ui.Line {
	pane := ui.NewPane(size, "Clients", false)
	if total := m.usages.total(processesOf(m.clients)...); total != "" {
		pane.Note = ui.Line{ui.Muted("their servers take "), ui.Text(total)}
	}
	pane.Footer = remainder(len(m.clients) - size.Inside().Height)
	return pane.View(ui.Indent(m.clientRows(size), ui.Margin))
}

// clientRows has a row for each client that fits. The rows that remain list the processes of as many as they can.
func (m Model) clientRows(size ui.Size) []ui.Line {
	width := contentWidth(size)
	if len(m.clients) == 0 {
		return m.noClients(width)
	}
	shown := m.clients[:min(len(m.clients), size.Inside().Height)]
	spare := size.Inside().Height - len(shown)
	nameWidth := 0
	for _, client := range shown {
		nameWidth = max(nameWidth, min(spanWidth(clientName(client)), width/3))
	}
	var rows []ui.Line
	for _, client := range shown {
		rows = append(rows, m.clientRow(client, nameWidth, width))
		if len(client.Processes) <= spare {
			spare -= len(client.Processes)
			rows = append(rows, m.processRows(client.Processes, width)...)
		}
	}
	return rows
}

func (m Model) noClients(width int) []ui.Line {
	advice := ui.Line{ui.Muted("No client is connected. For an editor's or an agent's entry:")}
	command := ui.Line{ui.Code("patchbay gateway --print-config CLIENT")}
	rows := append(advice.Wrap(width, 0), command.Wrap(width, 0)...)
	if !m.feed.isRead {
		// Nothing is known yet. The rows are kept, so that the panes do not move a moment later.
		return make([]ui.Line, len(rows))
	}
	return rows
}

func clientName(client presence.Client) ui.Span { return ui.Accent(ui.Brief(client.Name)) }

func (m Model) clientRow(client presence.Client, nameWidth, width int) ui.Line {
	left := append(ui.Line{ui.S(themes.OK, "● ")}, ui.Cell(clientName(client), nameWidth)...)
	since := moment(client.Since, m.now, "15:04")
	if width >= widthForSince {
		since = "since " + since
	}
	right := ui.Line{ui.Faint(since)}
	right = append(right, m.memoryCell(themes.Text, client.Processes...)...)
	project := ui.Muted(ui.Brief(m.snapshot.Sources.Home.Abbreviate(client.Project)))
	if left.Width()+spanWidth(project)+right.Width() >= width {
		// The end of a path says the most.
		project = ui.Muted(ui.Brief(filepath.Base(client.Project)))
	}
	return ui.Spread(append(left, project), right, width)
}

func (m Model) processRows(processes []presence.Process, width int) []ui.Line {
	rows := make([]ui.Line, len(processes))
	for i, process := range processes {
		left := ui.Line{ui.Space(2 * ui.Margin), ui.Text(ui.Brief(process.Server))}
		var right ui.Line
		if process.Shared {
			right = ui.Line{ui.Accent("shared  ")}
		}
		if process.PID > 0 {
			right = append(right, ui.Faint(fmt.Sprint("pid ", process.PID)))
		}
		rows[i] = ui.Spread(left, append(right, m.memoryCell(themes.Muted, process)...), width)
	}
	return rows
}

// memoryCell ends a row.
func (m Model) memoryCell(role themes.Role, processes ...presence.Process) ui.Line {
	if m.services.Measure == nil {
		return nil
	}
	return ui.Line{ui.S(role, fmt.Sprintf("  %*s", memoryWidth, m.usages.total(processes...)))}
}

// clientsInBrief names the clients on one line, for where they have no pane.
func (m Model) clientsInBrief(width int) ui.Line {
	return nameSome(len(m.clients), width, func(i int) ui.Line {
		client := m.clients[i]
		name := ui.Line{ui.S(themes.OK, "● "), clientName(client)}.Truncate(maxNameWidth)
		if total := m.usages.total(client.Processes...); total != "" {
			return append(name, ui.Muted(" "+total))
		}
		return name
	})
}
