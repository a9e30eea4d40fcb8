// Package widget holds what screens share: inputs, forms, a browser, a picker and a reader.
// A screen changes a widget only from its own Update, and gives it a size with Fit before it is drawn.
package widget

import (
	"strings"
	"unicode/utf8"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"patchbay/themes"
	"patchbay/ui"
)

// These stand for a tab and a line break while Bubbles holds the text, since it would turn them into spaces.
const (
	tabMark   = "␉"
	breakMark = "␊"
)

// unixLines undoes the carriage returns that terminals send for the line breaks of a paste.
func unixLines(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return strings.ReplaceAll(text, "\r", "\n")
}

func markTabs(text string) string     { return strings.ReplaceAll(text, "\t", tabMark) }
func unmarkTabs(text string) string   { return strings.ReplaceAll(text, tabMark, "\t") }
func markBreaks(text string) string   { return strings.ReplaceAll(text, "\n", breakMark) }
func unmarkBreaks(text string) string { return strings.ReplaceAll(text, breakMark, "\n") }

// asPlaceholder sets a hint apart from a value, on a terminal without colour too.
func asPlaceholder(hint string) string {
	if hint == "" {
		return ""
	}
	return "‹" + hint + "›"
}

// Input is one line of typed text.
type Input struct {
	model       textinput.Model
	placeholder string
	chips       chips
	width       int
}

// NewInput returns an input that holds value, and shows placeholder while it is empty.
func NewInput(value, placeholder string) *Input {
	model := textinput.New()
	model.Prompt = ""
	// This key would run a clipboard program. The terminal does the pasting.
	model.KeyMap.Paste.SetEnabled(false)
	model.SetStyles(textinput.Styles{Focused: textinput.StyleState{Placeholder: ui.Style(themes.Faint)}})
	model.Focus()
	input := &Input{model: model, placeholder: asPlaceholder(placeholder)}
	input.Set(value)
	return input
}

// Value returns the whole text.
func (in *Input) Value() string {
	return in.chips.expand(unmarkTabs(unmarkBreaks(in.model.Value())))
}

// Set replaces the text, and puts the cursor at its end.
func (in *Input) Set(value string) {
	in.chips = nil
	shown := in.chips.fold(unixLines(value))
	in.model.SetValue(markTabs(markBreaks(shown)))
	in.model.CursorEnd()
}

// Type takes a key or a paste, and reports whether the text changed.
func (in *Input) Type(msg tea.Msg) bool {
	before := in.model.Value()
	if paste, ok := msg.(tea.PasteMsg); ok {
		pasted := strings.TrimRight(unixLines(paste.Content), "\n")
		shown := in.chips.paste(before, pasted)
		msg = tea.PasteMsg{Content: markTabs(markBreaks(shown))}
	}
	in.model, _ = in.model.Update(msg)
	head, tail, broken := in.chips.repair(before, in.model.Value())
	if broken {
		in.model.SetValue(head + tail)
		in.model.SetCursor(utf8.RuneCountInString(head))
	}
	return in.model.Value() != before
}

// Fit gives the input its width, and scrolls it to the cursor.
func (in *Input) Fit(width int) {
	if width == in.width {
		return
	}
	in.width = width
	// Bubbles draws the cursor on the placeholder's first character, which would then look typed.
	in.model.Placeholder = ui.Line{ui.Text(" " + in.placeholder)}.Truncate(width).String()
	// It also takes one more column than it is given, and scrolls only when the cursor moves.
	in.model.SetWidth(max(width-1, 1))
	position := in.model.Position()
	in.model.CursorEnd()
	in.model.SetCursor(position)
}

// View draws the input with its cursor.
func (in *Input) View() ui.Line {
	return ui.ParseLine(in.model.View()).Truncate(in.width)
}

// BlurredView draws the start of the text, for while the focus is elsewhere.
func (in *Input) BlurredView(width int) ui.Line {
	text := in.model.Value()
	if text == "" {
		return ui.Line{ui.Faint(in.placeholder)}.Truncate(width)
	}
	return ui.Line{ui.Text(ui.Brief(text))}.Truncate(width)
}
