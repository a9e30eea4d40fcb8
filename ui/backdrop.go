package ui

import (
	"slices"
	"strings"

	"patchbay/themes"
)

// Dim returns lines as they look behind an overlay: in one quiet colour, with no selection, cursor or link.
func Dim(lines []Line) []Line {
	dimmed := make([]Line, len(lines))
	for i, line := range lines {
		dimmed[i] = line.dimmed()
	}
	return dimmed
}

// dimmed joins the spans into few, but leaves long gaps without a colour. The terminal's renderer compares every cell
// at each key, and a cell with a colour takes it much longer.
func (l Line) dimmed() Line {
	const longGap = 8
	var dimmed Line
	start := 0
	for i, span := range l {
		if len(span.text) >= longGap && !isVisible(span) {
			dimmed = append(dimmed, Span{text: l[start:i].String(), role: themes.Dimmed}, Span{text: span.text})
			start = i + 1
		}
	}
	return append(dimmed, Span{text: l[start:].String(), role: themes.Dimmed})
}

// Cover draws a box of that width over back, with its top left corner at a column and a row. A blank column on each
// side sets it off from the text behind it.
func Cover(back, box []Line, width, column, row int) []Line {
	covered := slices.Clone(back)
	for i, line := range AtMost(box, len(back)-row) {
		left, _ := back[row+i].split(max(column-1, 0))
		left = left.Fit(column)
		if right := back[row+i].from(column + width + 1); right != nil {
			covered[row+i] = line.fitBetween(left, width+1, right)
		} else {
			covered[row+i] = append(left, line...)
		}
	}
	return covered
}

// from returns what the line has from a column on. A wide character that is cut in two gives way to a space.
func (l Line) from(column int) Line {
	head, rest := l.split(column)
	if rest == nil || head.Width() == column {
		return rest
	}
	bytes, _ := firstCharacter(rest[0].text)
	rest[0].text = " " + rest[0].text[bytes:]
	return rest
}

// TrimEnd drops the blank lines at the end.
func TrimEnd(lines []Line) []Line {
	for len(lines) > 0 && !slices.ContainsFunc(lines[len(lines)-1], isVisible) {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func isVisible(span Span) bool { return span.cell != nil || strings.TrimSpace(span.text) != "" }
