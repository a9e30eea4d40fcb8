package overview

import (
	"path/filepath"
	"slices"
	"time"

	"patchbay/mcp/activity"
	"patchbay/themes"
	"patchbay/ui"
)

const (
	durationWidth = len("999 ms")
	sizeWidth     = len("999.9 kB")
	maxNameWidth  = 24
	minNameWidth  = 4
	// These are the widths of a row from which it has the call's duration, its size and its project.
	widthForDuration = 56
	widthForSize     = 84
	widthForProject  = 100
)

// feedColumns holds the widths of the feed's columns, which follow the calls in view.
type feedColumns struct {
	width int

	time, client, project, server, tool, outcome int
}

// feedCells is the text of one row.
type feedCells struct {
	time, client, project, server, tool, outcome, duration, size ui.Span
}

func newFeedColumns(rows []feedCells, width int) feedColumns {
	c := feedColumns{width: width}
	c.widen(headerCells())
	for _, cells := range rows {
		c.widen(cells)
	}
	if width < widthForProject {
		c.project = 0
	}
	c.shrink(c.header().Width() - width)
	return c
}

func (c *feedColumns) widen(cells feedCells) {
	c.time = max(c.time, spanWidth(cells.time))
	c.client = min(max(c.client, spanWidth(cells.client)), maxNameWidth)
	c.project = min(max(c.project, spanWidth(cells.project)), maxNameWidth)
	c.server = min(max(c.server, spanWidth(cells.server)), maxNameWidth)
	c.tool = max(c.tool, spanWidth(cells.tool))
	c.outcome = max(c.outcome, spanWidth(cells.outcome))
}

// shrink takes columns from whichever name is the widest.
func (c *feedColumns) shrink(excess int) {
	names := []*int{&c.project, &c.client, &c.server, &c.tool}
	for range excess {
		widest := slices.MaxFunc(names, func(a, b *int) int { return *a - *b })
		*widest = max(*widest-1, minNameWidth)
	}
}

func (c feedColumns) header() ui.Line { return c.line(headerCells()) }

func (c feedColumns) line(cells feedCells) ui.Line {
	line := slices.Concat(ui.Cell(cells.time, c.time), ui.Cell(cells.client, c.client))
	if c.project > 0 {
		line = append(line, ui.Cell(cells.project, c.project)...)
	}
	line = slices.Concat(line,
		ui.Cell(cells.server, c.server),
		ui.Cell(cells.tool, c.tool),
		ui.Cell(cells.outcome, c.outcome))
	if c.width >= widthForDuration {
		line = append(line, ui.RightCell(cells.duration, durationWidth)...)
	}
	if c.width >= widthForSize {
		line = append(line, ui.RightCell(cells.size, sizeWidth)...)
	}
	// The last cell needs no gap after it.
	return line[:len(line)-1]
}

func headerCells() feedCells {
	return feedCells{
		time:     ui.Faint("TIME"),
		client:   ui.Faint("CLIENT"),
		project:  ui.Faint("PROJECT"),
		server:   ui.Faint("SERVER"),
		tool:     ui.Faint("TOOL"),
		duration: ui.Faint("TOOK"),
		size:     ui.Faint("SIZE"),
	}
}

func callCells(call activity.Record, now time.Time) feedCells {
	size := ui.Faint("·")
	if call.Bytes > 0 {
		size = ui.Muted(ui.Bytes(call.Bytes))
	}
	return feedCells{
		time:     ui.Faint(moment(call.Time, now, time.TimeOnly)),
		client:   ui.Accent(ui.Brief(call.Client)),
		project:  ui.Muted(ui.Brief(filepath.Base(call.Project))),
		server:   ui.Muted(ui.Brief(call.Server)),
		tool:     ui.Text(ui.Brief(call.Tool)),
		outcome:  outcome(call.Outcome),
		duration: ui.Muted(ui.Duration(call.Duration)),
		size:     size,
	}
}

// outcome has words for whatever went wrong, so that it needs no colour.
func outcome(o activity.Outcome) ui.Span {
	switch o {
	case activity.OK:
		return ui.S(themes.OK, "✓")
	case activity.Cancelled:
		return ui.Muted("○ cancelled")
	case activity.Unknown:
		return ui.Warn("? unknown")
	case activity.ToolError, activity.Failed, activity.TimedOut, activity.Unsent:
		return ui.Error("✕ " + string(o))
	default:
		return ui.Warn("?")
	}
}

// moment writes a time of today in the layout of a clock, and any other with its day.
func moment(t, now time.Time, clock string) string {
	if isSameDay(t, now) {
		return t.Local().Format(clock)
	}
	return t.Local().Format("Jan 2 15:04")
}

func isSameDay(a, b time.Time) bool {
	a = a.Local()
	b = b.Local()
	return a.Year() == b.Year() && a.YearDay() == b.YearDay()
}

func spanWidth(span ui.Span) int { return ui.Line{span}.Width() }
