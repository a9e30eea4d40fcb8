package ui

import "fmt"

// overflowWidth is room for a mark such as "‹ 12 ".
const overflowWidth = 5

// TabLabel draws the label of a tab. A compact one leaves out what it can, so that more tabs fit.
type TabLabel func(i int, compact bool) Line

// Tabs is a row of tabs that scrolls when it overflows. Its zero value starts at the first tab.
type Tabs struct {
	first int
	row   Line
	// edges holds the column where each tab in view starts, and the one where the last ends.
	edges []int
}

// Fit lays out the tabs around the current one. It asks only for the labels of tabs that may be in view.
func (t *Tabs) Fit(width, count, current int, label TabLabel) {
	compact := !allFit(width, count, label)
	tab := func(i int) Line {
		line := append(Line{Space(1)}, label(i, compact).Truncate(max(width/3, 8))...)
		line = append(line, Space(1))
		if i == current {
			return line.Selected()
		}
		return line
	}
	if compact {
		t.scrollTo(current, width-2*overflowWidth, tab)
	} else {
		t.first = 0
	}
	t.row = nil
	if t.first > 0 {
		t.row = Line{Faint(fmt.Sprintf("‹ %d ", t.first))}
	}
	used := t.row.Width()
	t.edges = []int{used}
	for i := t.first; i < count; i++ {
		next := tab(i)
		room := width - overflowWidth
		if i == count-1 || !compact {
			room = width
		}
		if used+next.Width() > room && i > current {
			t.row = Spread(t.row, Line{Faint(fmt.Sprintf("%d ›", count-i))}, width)
			return
		}
		t.row = append(t.row, next...)
		used += next.Width()
		t.edges = append(t.edges, used)
	}
}

// allFit reports whether there is room for every tab's whole label, with a space on each side.
func allFit(width, count int, label TabLabel) bool {
	for i := range count {
		width -= label(i, false).Width() + 2
		if width < 0 {
			return false
		}
	}
	return true
}

// scrollTo moves the first tab in view as little as it can for the current one to fit in the room.
func (t *Tabs) scrollTo(current, room int, tab func(i int) Line) {
	t.first = min(t.first, current)
	used := 0
	for i := current; i >= t.first; i-- {
		used += tab(i).Width()
		if used > room && i < current {
			t.first = i + 1
			return
		}
	}
}

// View draws what the last Fit laid out.
func (t Tabs) View() Line { return t.row }

// At returns the tab that is drawn at a column. An overflow mark stands for the nearest hidden tab.
func (t Tabs) At(column int) int {
	tab := t.first - 1
	for _, edge := range t.edges {
		if column >= edge {
			tab++
		}
	}
	return tab
}
