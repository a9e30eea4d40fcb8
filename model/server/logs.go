package server

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp/journal"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/themes"
	"patchbay/ui"
)

// logsPane follows the log until the person pauses or scrolls back.
type logsPane struct {
	screen.Reader
	*shared
}

func newLogsPane(s *shared) *logsPane {
	return &logsPane{screen.Reader{Document: logDocument{}, Pager: ui.Pager{Follow: true}}, s}
}

func (p *logsPane) Refresh() tea.Cmd {
	if p.server.Journal != nil && p.Pager.Follow {
		p.Document = logDocument{p.server.Journal.Log()}
	}
	return nil
}

func (p *logsPane) Keys() []keys.Offer {
	if p.Typing() {
		return p.Reader.Keys()
	}
	return append(followKeys(p.Pager.Follow), p.Reader.Keys()...)
}

func followKeys(following bool) []keys.Offer {
	return []keys.Offer{keys.As(keys.Pause, map[bool]string{true: "pause", false: "follow"}[following]), keys.As(keys.Save, "export")}
}

func (p *logsPane) Act(action keys.Action) tea.Cmd {
	if action == keys.Save {
		return export(p.shared, "log", p.Document.(logDocument).log)
	}
	if !p.Take(action) {
		p.Pager.Follow = !p.Pager.Follow
	}
	return p.Refresh()
}

func (p *logsPane) View(width, height int) []ui.Line {
	if p.Document.Len() == 0 {
		return ui.Notice(width, "Nothing has been logged.", "The server's stderr and its log messages appear here once it runs.")
	}
	return ui.Stack(width, height, nil, p.Reader.View, pausedLine(p.Pager.Follow))
}

func pausedLine(following bool) []ui.Line {
	if following {
		return nil
	}
	return []ui.Line{{ui.S(themes.Warn, "  paused"), ui.Muted(" · press p to follow again")}}
}

type logDocument struct{ log journal.View[journal.Line] }

func (d logDocument) Len() int              { return d.log.Len }
func (d logDocument) Plain(item int) string { return d.log.At(item).Text }

func (d logDocument) Lines(item, width int) []ui.Line {
	line, role := d.log.At(item), themes.Muted
	switch {
	case line.Source == journal.Patchbay:
		role = themes.Accent
	case line.Source == "warning":
		role = themes.Warn
	case slices.Contains([]string{"error", "critical", "alert", "emergency"}, line.Source):
		role = themes.Error
	}
	lead := slices.Concat(ui.Cell(ui.Faint(line.Time.Format(time.TimeOnly)), 8), ui.Cell(ui.S(role, line.Source), 8))
	return append(lead, ui.Text(line.Text)).Wrap(width, lead.Width())
}
