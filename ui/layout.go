package ui

import (
	"slices"
	"strings"

	"patchbay/themes"
)

// Height pads or cuts lines to exactly height rows.
func Height(lines []Line, height int) []Line {
	fitted := make([]Line, max(height, 0))
	copy(fitted, lines)
	return fitted
}

// Rule is a thin line, with a title if there is one.
func Rule(width int, title ...Span) Line {
	var line Line
	if len(title) > 0 {
		line = slices.Concat(Line{Faint("── ")}, title, Line{Space(1)}).Truncate(width)
	}
	return append(line, Faint(strings.Repeat("─", max(width-line.Width(), 0))))
}

// Spread puts right at the right edge, and gives left the room that remains.
func Spread(left, right Line, width int) Line {
	right = right.Truncate(width)
	return append(left.Truncate(width-right.Width()-1).Fit(width-right.Width()), right...)
}

// Indent moves lines to the right.
func Indent(lines []Line, by int) []Line {
	indented := make([]Line, len(lines))
	for i, line := range lines {
		indented[i] = append(Line{Space(by)}, line...)
	}
	return indented
}

// Join puts a dot between parts, and leaves out the empty ones.
func Join(parts ...Line) Line {
	var joined Line
	for _, part := range parts {
		if len(part) > 0 && len(joined) > 0 {
			joined = append(joined, Faint(" · "))
		}
		joined = append(joined, part...)
	}
	return joined
}

// View draws something at a size.
type View func(width, height int) []Line

// sideBySide is the width from which a list and its detail share the rows.
const sideBySide = 100

// Split shows a list of so many rows with its detail beside it, or below it when narrow.
func Split(width, height, rows int, list, detail View) []Line {
	if width < sideBySide {
		above := max(min(rows, height*2/5), 1)
		return slices.Concat(Height(list(width, above), above), []Line{Rule(width)}, Indent(detail(width-2, height-above-1), 2))
	}
	leftWidth := min(width*2/5, 72)
	left, right := Height(list(leftWidth, height), height), Height(detail(width-leftWidth-3, height), height)
	for i := range left {
		left[i] = slices.Concat(left[i].Fit(leftWidth), Line{Faint(" │ ")}, right[i])
	}
	return left
}

// Stack puts fixed lines above and below a view that takes the rest of the height.
func Stack(width, height int, above []Line, middle View, below []Line) []Line {
	room := max(height-len(above)-len(below), 0)
	return slices.Concat(above, Height(middle(width, room), room), below)
}

// Notice is an empty view's advice, a paragraph for each text.
func Notice(width int, texts ...string) []Line {
	var lines []Line
	for i, text := range texts {
		role := themes.Muted
		if i == 0 {
			role = themes.Text
		}
		lines = append(append(lines, Line{S(role, text)}.Wrap(min(width-4, 90), 0)...), nil)
	}
	return Indent(lines, 2)
}

// Choices is a row of buttons, or two rows when narrow, with one of them current.
func Choices(width, current int, labels ...string) []Line {
	perRow, column := len(labels), 0
	if (Line{Text("  " + strings.Join(labels, "   "))}).Width() >= width {
		perRow, column = (perRow+1)/2, min(20, width/2)
	}
	lines := make([]Line, (len(labels)+perRow-1)/perRow)
	for i, label := range labels {
		button := Line{Muted("  " + label + " ")}
		if i == current {
			button = Line{S(themes.Active, "› "+label+" ")}.Selected()
		}
		lines[i/perRow] = slices.Concat(lines[i/perRow], button, Line{Space(column - button.Width())})
	}
	return lines
}
