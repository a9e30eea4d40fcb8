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
		dimmed[i] = Line{{text: line.String(), role: themes.Dimmed}}
	}
	return dimmed
}

// Cover draws a box of that width over back, with its top left corner at a column and a row. A blank column on each
// side sets it off from the text behind it.
func Cover(back, box []Line, width, column, row int) []Line {
	covered := slices.Clone(back)
	for i, line := range AtMost(box, len(back)-row) {
		left, _ := back[row+i].split(max(column-1, 0))
		gap := Line{Space(column - left.Width())}
		covered[row+i] = slices.Concat(left, gap, line)
		if right := back[row+i].from(column + width + 1); right != nil {
			covered[row+i] = slices.Concat(covered[row+i].Fit(column+width+1), right)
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
