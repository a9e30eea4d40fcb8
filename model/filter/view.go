package filter

import (
	"fmt"
	"slices"
	"strings"

	"patchbay/ui"
	"patchbay/ui/views"
)

const (
	headerRows = 6
	barWidth   = 12
)

// listName is the key of the entry that holds patterns of that kind.
func listName(allowing bool) string {
	if allowing {
		return "allowedTools"
	}
	return "disabledTools"
}

func (m Model) inputWidth() int { return m.size.Width - len(listName(m.allowing)) - 5 }

// View implements screen.Screen.
func (m Model) View() []ui.Line {
	header := [headerRows]ui.Line{
		m.inputLine(),
		m.hintLine(),
		m.usageLine(),
		m.unmatchedLine(),
		m.savingLine(),
		ui.Rule(m.size.Width),
	}
	return append(header[:], m.list.View(m.row)...)
}

func (m Model) inputLine() ui.Line {
	label := ui.Strong(listName(m.allowing) + "  ")
	if m.inList {
		return append(ui.Line{ui.Space(ui.Margin), label}, m.input.BlurredView(m.inputWidth())...)
	}
	return append(ui.Line{ui.Accent("› "), label}, m.input.View()...)
}

func (m Model) hintLine() ui.Line {
	hints := ui.KeyHelp(
		ui.Key("ctrl+t", "use "+listName(!m.allowing)),
		ui.Key("ctrl+r", "keep only read-only tools"),
	)
	return append(ui.Line{ui.Space(ui.Margin)}, hints...)
}

func (m Model) unmatchedLine() ui.Line {
	if len(m.unmatched) == 0 {
		return nil
	}
	return ui.Line{ui.Warn("  ! matches no tool: " + ui.Brief(strings.Join(m.unmatched, " ")))}
}

// savingLine compares the tokens of the tools that are kept with those of the present filter.
func (m Model) savingLine() ui.Line {
	before := m.server.Catalog.Tokens
	bar := ui.Bar(float64(m.keptTokens)/float64(max(before, m.keptTokens, 1)), barWidth)
	tools := ui.Line{ui.Strong(fmt.Sprintf("  %d of %d", m.keptTools, len(m.names))), ui.Muted(" tools kept")}
	tokens := ui.Line{ui.Muted(ui.Tokens(before) + " → "), ui.Strong(ui.Tokens(m.keptTokens)), ui.Muted(" tokens")}
	var saved ui.Line
	if m.keptTokens < before {
		saved = ui.Line{ui.Muted("saves "), ui.Strong(ui.Tokens(before - m.keptTokens))}
	}
	return slices.Concat(ui.Line{ui.Space(ui.Margin)}, bar, ui.Join(tools, tokens, saved))
}

func (m Model) row(i, width int) ui.Line {
	definition := m.server.Catalog.Tools[i]
	kept := m.matches[i].Kept
	name := ui.Faint(ui.Brief(definition.Name))
	if kept {
		name = ui.Text(ui.Brief(definition.Name))
	}
	return slices.Concat(
		ui.Line{ui.Checkbox(kept)},
		ui.Cell(name, min(m.longestName, width*2/5)),
		ui.Cell(views.Effect(definition), len("destructive")),
		ui.RightCell(ui.Faint(ui.Tokens(definition.Tokens())), len("~99.9k")),
		m.callsCell(i),
		ui.Line{m.reason(i)},
	)
}

// reason says why a tool is kept or dropped.
func (m Model) reason(i int) ui.Span {
	switch match := m.matches[i]; {
	case match.ViaPrefix:
		return ui.Warn(ui.Brief(match.Pattern + " matches " + m.server.Name + "_" + m.names[i]))
	case match.Pattern != "":
		return ui.Muted(ui.Brief("by " + match.Pattern))
	case !match.Kept:
		return ui.Muted("no pattern allows it")
	default:
		return ui.Span{}
	}
}
