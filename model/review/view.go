package review

import (
	"fmt"
	"slices"

	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/views"
)

// layOutPage puts all the reviews in one page, and notes where each begins.
func (m *Model) layOutPage() {
	page := &ui.Page{}
	for i, c := range m.candidates {
		page.Gap()
		m.candidates[i].start = page.Len()
		page.Line(ui.S(themes.Active, c.Entry.Name), ui.Muted("  "+c.Reason))
		views.Review(page, c.Review, m.sources)
	}
	m.pager.Show(page)
	m.pager.ScrollTo(0)
}

func (m *Model) fit() {
	m.list.Fit(m.size.WithHeight(min(len(m.candidates), m.size.Height/4)))
	m.pager.Fit(m.size.Narrower(ui.Margin).Shorter(len(m.header()) + len(m.footer())))
}

// View implements screen.Screen.
func (m Model) View() []ui.Line {
	return slices.Concat(m.header(), ui.Indent(m.pager.View(), ui.Margin), m.footer())
}

// header lists the servers with their ticks, if there are several.
func (m Model) header() []ui.Line {
	if len(m.candidates) < 2 {
		return nil
	}
	nameWidth := 0
	for _, c := range m.candidates {
		nameWidth = max(nameWidth, min(len(c.Entry.Name), m.size.Width/3))
	}
	rows := m.list.View(func(i, _ int) ui.Line {
		c := m.candidates[i]
		return slices.Concat(
			ui.Line{ui.Checkbox(c.ticked)},
			ui.Cell(ui.Strong(c.Entry.Name), nameWidth),
			ui.Line{ui.Muted(ui.Brief(views.Target(c.Entry.Spec)))},
		)
	})
	return append(rows, ui.Rule(m.size.Width))
}

func (m Model) footer() []ui.Line {
	var labels []string
	for _, button := range buttons() {
		labels = append(labels, button.label)
	}
	var warning ui.Line
	if m.pager.HasMore() {
		warning = views.MoreToRead()
	}
	// The choices are too many for one row. The padding lines up the second column.
	const firstRow = 2
	labels[0] = fmt.Sprintf("%-*s", len(labels[firstRow]), labels[0])
	return slices.Concat(
		[]ui.Line{warning},
		ui.Buttons(m.size.Width, m.button, labels[:firstRow]...),
		ui.Buttons(m.size.Width, m.button-firstRow, labels[firstRow:]...),
	)
}
