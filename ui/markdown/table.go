package markdown

import (
	"slices"

	tables "github.com/yuin/goldmark/extension/ast"

	"patchbay/themes"
	"patchbay/ui"
)

const (
	columnGap      = 2
	minColumnWidth = 4
)

// table narrows its widest columns until it fits, and wraps their cells.
func (r renderer) table(table *tables.Table, width int) []ui.Line {
	rows := r.cells(table)
	widths := columnWidths(rows, len(table.Alignments), width)
	var lines []ui.Line
	for i, cells := range rows {
		lines = append(lines, layOutRow(cells, widths)...)
		if i == 0 {
			lines = append(lines, ui.Rule(totalWidth(widths)-columnGap))
		}
	}
	return lines
}

// cells lists the cells of each row, the heading first.
func (r renderer) cells(table *tables.Table) [][]ui.Line {
	var rows [][]ui.Line
	role := themes.Strong
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []ui.Line
		for cell := row.FirstChild(); cell != nil && len(cells) < len(table.Alignments); cell = cell.NextSibling() {
			cells = append(cells, r.inline(cell, role)[0])
		}
		rows = append(rows, cells)
		role = r.role
	}
	return rows
}

func columnWidths(rows [][]ui.Line, columns, width int) []int {
	widths := make([]int, columns)
	for _, cells := range rows {
		for i, cell := range cells {
			widths[i] = max(widths[i], min(cell.Width(), width))
		}
	}
	for excess := totalWidth(widths) - width; excess > 0 && slices.Max(widths) > minColumnWidth; excess-- {
		widest := slices.Index(widths, slices.Max(widths))
		widths[widest]--
	}
	return widths
}

func totalWidth(widths []int) int {
	total := 0
	for _, width := range widths {
		total += width + columnGap
	}
	return total
}

func layOutRow(cells []ui.Line, widths []int) []ui.Line {
	var lines []ui.Line
	start := 0
	for i, cell := range cells {
		for row, part := range cell.Wrap(widths[i], 0) {
			if row == len(lines) {
				lines = append(lines, nil)
			}
			lines[row] = append(lines[row].Fit(start), part...)
		}
		start += widths[i] + columnGap
	}
	return lines
}
