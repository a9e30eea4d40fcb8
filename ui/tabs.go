package ui

import "fmt"

// Tabs is a row of tabs that scrolls when it overflows. Its zero value starts at the first.
type Tabs struct {
	first int
	edges []int // where each drawn tab starts, and the last one ends
}

const (
	tabGap   = 1
	overflow = 6 // room for a mark such as "‹ 12 "
)

// View draws the tabs around the current one.
func (t *Tabs) View(width, count, current int, tab func(i int) Line) Line {
	label := func(i int) Line {
		line := append(append(Line{Space(1)}, tab(i).Truncate(max(width/3, 8))...), Space(1))
		if i == current {
			return line.Selected()
		}
		return line
	}
	t.first = min(t.first, current)
	for used, i := 0, current; i >= t.first; i-- {
		if used += label(i).Width() + tabGap; used > width-2*overflow && i < current {
			t.first = i + 1
		}
	}
	var row Line
	if t.first > 0 {
		row = Line{Faint(fmt.Sprintf("‹ %d ", t.first))}
	}
	t.edges = append(t.edges[:0], row.Width())
	for i := t.first; i < count; i++ {
		next, room := label(i), width-overflow
		if i == count-1 {
			room = width
		}
		if row.Width()+next.Width() > room && i > current {
			return Spread(row, Line{Faint(fmt.Sprintf("%d ›", count-i))}, width)
		}
		row = append(append(row, next...), Space(tabGap))
		t.edges = append(t.edges, row.Width())
	}
	return row
}

// At is the tab drawn at a column. A click on an overflow mark gives the nearest hidden one.
func (t *Tabs) At(column int) int {
	at := t.first - 1
	for _, edge := range t.edges {
		if column >= edge {
			at++
		}
	}
	return at
}
