package ui

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"patchbay/themes"
)

// Size is the room that a view has, in columns and rows.
type Size struct {
	Width, Height int
}

// Narrower returns the size less some columns.
func (s Size) Narrower(columns int) Size {
	s.Width = max(s.Width-columns, 0)
	return s
}

// Shorter returns the size less some rows.
func (s Size) Shorter(rows int) Size {
	s.Height = max(s.Height-rows, 0)
	return s
}

// WithHeight returns the size with another height.
func (s Size) WithHeight(rows int) Size {
	s.Height = max(rows, 0)
	return s
}

// Height pads or cuts lines to exactly height rows.
func Height(lines []Line, height int) []Line {
	fitted := make([]Line, max(height, 0))
	copy(fitted, lines)
	return fitted
}

// AtMost keeps the first height lines.
func AtMost(lines []Line, height int) []Line {
	return lines[:max(min(len(lines), height), 0)]
}

// Stack puts lines above and below a middle part, which is padded or cut to take the rest of the height.
func Stack(height int, above, middle, below []Line) []Line {
	return slices.Concat(above, Height(middle, height-len(above)-len(below)), below)
}

// Margin is the number of columns to the left of a screen's text, where a list draws its cursor.
const Margin = 2

// Indent moves lines to the right.
func Indent(lines []Line, by int) []Line {
	indented := make([]Line, len(lines))
	for i, line := range lines {
		indented[i] = append(Line{Space(by)}, line...)
	}
	return indented
}

// Spread puts right at the right edge, and gives left the room that remains.
func Spread(left, right Line, width int) Line {
	right = right.Truncate(width)
	room := width - right.Width()
	return left.Truncate(room-1).fitBetween(nil, room, right)
}

// separator stands between the parts of a line, such as the keys in the footer.
const separator = " · "

// Join puts a dot between parts, and leaves out the empty ones.
func Join(parts ...Line) Line {
	var joined Line
	for _, part := range parts {
		if len(part) > 0 && len(joined) > 0 {
			joined = append(joined, Faint(separator))
		}
		joined = append(joined, part...)
	}
	return joined
}

// Cell puts a span in a column of fixed width, with a gap after it.
func Cell(span Span, width int) Line {
	return Line{span}.fitBetween(nil, width, Line{Space(2)})
}

// RightCell is a Cell whose text is aligned to the right, as numbers are.
func RightCell(span Span, width int) Line {
	line := Line{span}.Truncate(width)
	return slices.Concat(Line{Space(width - line.Width())}, line, Line{Space(2)})
}

// Rule draws a thin line across the width, with a title if there is one.
func Rule(width int, title ...Span) Line {
	var line Line
	if len(title) > 0 {
		line = slices.Concat(Line{border(horizontal + horizontal + " ")}, title, Line{Space(1)}).Truncate(width)
	}
	return append(line, border(strings.Repeat(horizontal, max(width-line.Width(), 0))))
}

// leftBorder is the style of a block that has a border on its left, and a space after that.
func leftBorder(border lipgloss.Border, role themes.Role) lipgloss.Style {
	return lipgloss.NewStyle().BorderStyle(border).BorderLeft(true).BorderForeground(Color(role)).PaddingLeft(1)
}

// Quote draws a thin border to the left of lines. It takes two columns.
func Quote(lines []Line) []Line {
	if len(lines) == 0 {
		return nil
	}
	return Parse(leftBorder(lipgloss.NormalBorder(), themes.Faint).Render(styled(lines...)))
}

// StrongQuote draws a thick border to the left of lines, which marks the person's own words.
func StrongQuote(lines []Line) []Line {
	if len(lines) == 0 {
		return nil
	}
	return Parse(leftBorder(lipgloss.ThickBorder(), themes.Accent).Render(styled(lines...)))
}
