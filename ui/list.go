package ui

import "fmt"

// Move is a way to move through a list or a page.
type Move int

// The zero Move goes nowhere.
const (
	Up Move = iota + 1
	Down
	PageUp
	PageDown
	Top
	Bottom
)

// distance is the number of rows that a move covers, in a view of that height over so many rows.
func (m Move) distance(height, rows int) int {
	page := max(height-1, 1)
	switch m {
	case Up:
		return -1
	case Down:
		return 1
	case PageUp:
		return -page
	case PageDown:
		return page
	case Top:
		return -rows
	case Bottom:
		return rows
	default:
		return 0
	}
}

// List is a cursor in rows that are drawn only while they are in view. Its zero value is empty.
type List struct {
	// Blurred hides the cursor while the focus is elsewhere.
	Blurred bool

	count  int
	cursor int
	top    int
	size   Size
}

// SetCount sets the number of rows, and keeps the cursor on one of them.
func (l *List) SetCount(count int) {
	l.count = count
	l.Select(l.cursor)
}

// Fit gives the list its size, and scrolls as little as it can to bring the cursor into view.
func (l *List) Fit(size Size) {
	l.size = size
	l.top = min(l.top, l.cursor, l.count-size.Height)
	l.top = max(l.top, l.cursor-size.Height+1, 0)
}

// Select puts the cursor on a row, or on the nearest one that there is.
func (l *List) Select(row int) {
	l.cursor = max(min(row, l.count-1), 0)
}

// Move moves the cursor.
func (l *List) Move(move Move) {
	l.Select(l.cursor + move.distance(l.size.Height, l.count))
}

// Cursor returns the row under the cursor. It is 0 in an empty list.
func (l List) Cursor() int { return l.cursor }

// Count returns the number of rows.
func (l List) Count() int { return l.count }

// Position says which row the cursor is on, for the edge of a frame. It is empty if there is no row.
func (l List) Position() Line {
	if l.count == 0 {
		return nil
	}
	return Line{Muted(fmt.Sprintf("%d of %d", l.cursor+1, l.count))}
}

// RowWidth is the width that the cursor's mark and the scrollbar leave for a row.
func (l List) RowWidth() int { return l.size.Width - Margin - 1 }

// View draws the rows that were in view at the last Fit.
func (l List) View(row func(i, width int) Line) []Line {
	var lines []Line
	for i := l.top; i < min(l.count, l.top+l.size.Height); i++ {
		line := row(i, l.RowWidth()).fitBetween(Line{Space(Margin)}, l.RowWidth(), nil)
		if i == l.cursor && !l.Blurred {
			line[0] = Accent("› ")
			line = line.Selected()
		}
		lines = append(lines, line)
	}
	addScrollbar(lines, l.size.Width, window{first: l.top, shown: len(lines), total: l.count})
	return lines
}

// window says which part of a list or a document is in view.
type window struct {
	first, shown, total int
}

// addScrollbar marks the window in the last column of lines.
func addScrollbar(lines []Line, width int, w window) {
	if w.shown >= w.total || len(lines) == 0 {
		return
	}
	length := max(len(lines)*w.shown/w.total, 1)
	travel := len(lines) - length
	start := min(travel*w.first/(w.total-w.shown), travel)
	for i := start; i < start+length; i++ {
		lines[i] = lines[i].fitBetween(nil, width-1, Line{Faint("▐")})
	}
}
