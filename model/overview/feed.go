package overview

import (
	"fmt"
	"slices"

	"patchbay/mcp/activity"
	"patchbay/model/keys"
	"patchbay/themes"
	"patchbay/ui"
)

const (
	// keptCalls is how far the person can scroll back.
	keptCalls = 500
	// minHeaderRows is the least room within the frame in which a row goes to the names of the columns.
	minHeaderRows = 7
)

// feed holds the latest calls of all clients.
type feed struct {
	// calls has the newest first.
	calls []activity.Record
	// skipped is the number of newer calls that the person has scrolled past.
	skipped int
	// failure says why the calls could not be read, or is "".
	failure string
	isRead  bool
}

// take adds new calls. Those in view stay where they are if the person has scrolled back.
func (f *feed) take(update activity.Update, failure string) {
	f.failure = failure
	f.isRead = true
	if update.Cleared {
		f.calls = nil
		f.skipped = 0
	}
	added := slices.Clone(update.Records[max(len(update.Records)-keptCalls, 0):])
	slices.Reverse(added)
	if f.skipped > 0 {
		f.skipped += len(added)
	}
	f.calls = append(added, f.calls[:min(len(f.calls), keptCalls-len(added))]...)
}

// scroll moves a window of so many rows over the calls.
func (f *feed) scroll(action keys.Action, rows int) {
	switch action {
	case keys.Up, keys.DetailUp:
		f.skipped--
	case keys.Down, keys.DetailDown:
		f.skipped++
	case keys.PageUp:
		f.skipped -= rows
	case keys.PageDown:
		f.skipped += rows
	case keys.Top:
		f.skipped = 0
	case keys.Bottom:
		f.skipped = len(f.calls)
	}
}

func (f *feed) fit(rows int) {
	f.skipped = max(min(f.skipped, len(f.calls)-max(rows, 1)), 0)
}

// feedRows is the number of calls that a pane of a size shows.
func (m Model) feedRows(size ui.Size) int {
	rows := size.Inside().Height - len(m.feedNotice(size))
	if rows >= minHeaderRows {
		return rows - 1
	}
	return max(rows, 0)
}

// feedPane draws the calls in view. It has the footer, which may be nil, in its bottom edge.
func (m Model) feedPane(size ui.Size, footer ui.Line) []ui.Line {
	lines := m.feedNotice(size)
	rows := m.feedRows(size)
	var shown []feedCells
	for _, call := range m.feed.calls[m.feed.skipped:min(m.feed.skipped+rows, len(m.feed.calls))] {
		shown = append(shown, callCells(call, m.now))
	}
	columns := newFeedColumns(shown, contentWidth(size))
	if len(shown) > 0 && len(lines)+rows < size.Inside().Height {
		lines = append(lines, columns.header())
	}
	for _, cells := range shown {
		lines = append(lines, columns.line(cells))
	}
	pane := ui.NewPane(size, "Activity", m.enlarged)
	pane.Note = m.feedNote()
	pane.Footer = footer
	return pane.View(ui.Indent(lines, ui.Margin))
}

func (m Model) feedNote() ui.Line {
	var position, hint ui.Line
	if m.feed.skipped > 0 {
		position = ui.Line{ui.Warn(fmt.Sprintf("↑ %d newer", m.feed.skipped))}
	}
	if !m.enlarged {
		hint = ui.Line{ui.S(themes.Active, "A"), ui.Muted(" enlarge")}
	}
	return ui.Join(position, hint)
}

// feedNotice says why calls are missing, and what to do about it.
func (m Model) feedNotice(size ui.Size) []ui.Line {
	var notice ui.Line
	switch {
	case !m.snapshot.Policy.Settings.RecordsActivity():
		notice = ui.Line{ui.Warn("Recording is off. "), ui.Muted("To turn it on: "), ui.Code("patchbay activity on")}
	case m.feed.failure != "":
		notice = ui.Line{ui.Error("Cannot read the calls: "), ui.Text(ui.Brief(m.feed.failure))}
	case m.feed.isRead && len(m.feed.calls) == 0:
		notice = ui.Line{
			ui.Text("No calls yet. "),
			ui.Muted("Those of this panel, the commands and every gateway's client appear here. "),
			ui.Muted("To make one, open a server and choose a tool."),
		}
	default:
		return nil
	}
	return notice.Wrap(contentWidth(size), 0)
}

// contentWidth is the room for a row of a pane, between its margins.
func contentWidth(size ui.Size) int { return max(size.Inside().Width-ui.Margin-1, 1) }
