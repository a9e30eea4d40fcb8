package ui

import "slices"

const (
	// sideBySideWidth is the width from which any list has room beside its detail.
	sideBySideWidth = 96
	// minDetailWidth is the least that a detail needs beside a narrow list.
	minDetailWidth = 40
	minListWidth   = 24
	maxListWidth   = 84
	dividerWidth   = 2
)

// Split divides a view between a list and its detail. The detail is beside the list, or below it when narrow.
type Split struct {
	List, Detail Size

	whole   Size
	stacked bool
}

// NewSplit divides a size for a list of so many rows. If its rows are of use when they are only narrowestRow columns
// wide, a long list keeps the whole height even in a narrow view. A narrowestRow of 0 means that they are not.
func NewSplit(size Size, rows, narrowestRow int) Split {
	if size.Width >= sideBySideWidth {
		return sideBySide(size, min(size.Width*9/20, maxListWidth))
	}
	mostRows := size.Height / 2
	listWidth := min(max(narrowestRow+Margin+1, minListWidth), size.Width/2)
	hasRoomBeside := narrowestRow > 0 && size.Width-listWidth-dividerWidth >= minDetailWidth
	if rows > mostRows && hasRoomBeside {
		return sideBySide(size, listWidth)
	}
	list := size.WithHeight(max(min(rows, mostRows), 1))
	return Split{List: list, Detail: size.Narrower(Margin).Shorter(list.Height + 1), whole: size, stacked: true}
}

func sideBySide(size Size, listWidth int) Split {
	list := Size{Width: listWidth, Height: size.Height}
	return Split{List: list, Detail: size.Narrower(listWidth + dividerWidth), whole: size}
}

// InList reports whether a position is in the list's part.
func (s Split) InList(x, y int) bool {
	return x < s.List.Width && y < s.List.Height
}

// RuleAbove draws a rule for the row above the split, which meets its divider.
func (s Split) RuleAbove() Line {
	if s.stacked {
		return Rule(s.whole.Width)
	}
	return slices.Concat(Rule(s.List.Width), Line{border("┬")}, Rule(s.whole.Width-s.List.Width-1))
}

// View joins the two parts.
func (s Split) View(list, detail []Line) []Line {
	if s.stacked {
		return slices.Concat(Height(list, s.List.Height), []Line{Rule(s.whole.Width)}, Indent(detail, Margin))
	}
	divider := Line{border(vertical), Space(1)}
	list = Height(list, s.whole.Height)
	lines := make([]Line, s.whole.Height)
	for row, right := range Height(detail, s.whole.Height) {
		lines[row] = trimPadding(list[row].fitBetween(nil, s.List.Width, slices.Concat(divider, right)))
	}
	return lines
}
