package ui

import "patchbay/themes"

// Move is a way to move through a list or a page.
type Move int

// The moves.
const (
	Up Move = iota + 1
	Down
	PageUp
	PageDown
	Top
	Bottom
)

func (m Move) distance(page, all int) int {
	return [...]int{Up: -1, Down: 1, PageUp: -page, PageDown: page, Top: -all, Bottom: all}[m]
}

// List is a cursor in rows that are drawn only while in view. Its zero value is at the top.
type List struct {
	Cursor int
	// Blurred hides the cursor while the focus is elsewhere.
	Blurred     bool
	top, height int
}

// Move moves the cursor among count rows.
func (l *List) Move(move Move, count int) {
	l.Cursor += move.distance(max(l.height-1, 1), count)
	l.Clamp(count)
}

// Clamp keeps the cursor on one of count rows, and reports whether there is one.
func (l *List) Clamp(count int) bool {
	l.Cursor = max(min(l.Cursor, count-1), 0)
	return count > 0
}

// View draws the rows in view. Each gets the width that the cursor's mark leaves.
func (l *List) View(width, height, count int, row func(i, width int) Line) []Line {
	l.Clamp(count)
	l.height = height
	l.top = max(min(l.top, l.Cursor, count-height), l.Cursor-height+1, 0)
	var lines []Line
	for i := l.top; i < min(count, l.top+height); i++ {
		line := append(Line{Space(2)}, row(i, width-3)...).Fit(width - 1)
		if i == l.Cursor && !l.Blurred {
			line[0] = S(themes.Accent, "› ")
			line = line.Selected()
		}
		lines = append(lines, line)
	}
	return withScrollbar(lines, width, l.top, len(lines), count)
}

// withScrollbar marks, in the last column, which part of total is in view.
func withScrollbar(lines []Line, width, first, shown, total int) []Line {
	if shown >= total || len(lines) == 0 {
		return lines
	}
	size := max(len(lines)*shown/total, 1)
	start := min((len(lines)-size)*first/(total-shown), len(lines)-size)
	for i := start; i < start+size; i++ {
		lines[i] = append(lines[i].Fit(width-1), Faint("▐"))
	}
	return lines
}
