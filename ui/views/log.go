package views

import (
	"slices"
	"strings"
	"time"

	"patchbay/mcp/journal"
	"patchbay/themes"
	"patchbay/ui"
)

// Log is a server's log as a ui.Document.
type Log struct {
	View journal.View[journal.Line]
	// Untimed leaves out the time of each line, where room is short.
	Untimed bool
}

// Len implements ui.Document.
func (l Log) Len() int { return l.View.Len }

// Plain implements ui.Document.
func (l Log) Plain(item int) string { return l.View.At(item).Text }

// Lines implements ui.Document.
func (l Log) Lines(item, width int) []ui.Line {
	line := l.View.At(item)
	lead := ui.Cell(ui.S(sourceRole(line.Source), line.Source), len(journal.Patchbay))
	if !l.Untimed {
		stamp := ui.Cell(ui.Faint(line.Time.Format(time.TimeOnly)), len(time.TimeOnly))
		lead = slices.Concat(stamp, lead)
	}
	// Some loggers pad their lines, and the padding would wrap into an empty row.
	text := strings.TrimRight(line.Text, " ")
	return append(lead, ui.Text(text)).Wrap(width, lead.Width())
}

// sourceRole colours the source of a line. The source of a protocol log is one of MCP's levels.
func sourceRole(source string) themes.Role {
	switch source {
	case journal.Patchbay:
		return themes.Accent
	case "warning":
		return themes.Warn
	case "error", "critical", "alert", "emergency":
		return themes.Error
	default:
		return themes.Muted
	}
}
