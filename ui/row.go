package ui

import (
	"slices"

	"patchbay/themes"
)

// minDescriptionWidth is the least room in which the start of a description says anything.
const minDescriptionWidth = 14

// TruncateRow is Truncate for a row of a list. A quiet text at its end is left out if only a stub of it would show.
func (l Line) TruncateRow(width int) Line {
	if len(l) < 2 {
		return l.Truncate(width)
	}
	lead := l[:len(l)-1]
	last := l[len(l)-1]
	isQuiet := last.role == themes.Muted || last.role == themes.Faint
	room := width - lead.Width()
	if isQuiet && room < minDescriptionWidth && textWidth(last.text) > room {
		return trimPadding(slices.Clone(lead)).Truncate(width)
	}
	return l.Truncate(width)
}

// NamedRow draws a name in a column as wide as the longest, and a note after it. The name comes first: where room is
// short, a Muted note is taken for a description and left out, and any other moves to the right edge.
func NamedRow(name Span, longestName int, note Span, width int) Line {
	cell := Cell(name, min(longestName, max(width*3/5, minListWidth)))
	switch {
	case width-cell.Width() >= minDescriptionWidth:
		return append(cell, note)
	case note.role == themes.Muted:
		return Line{name}
	default:
		return Spread(Line{name}, Line{note}, width)
	}
}
