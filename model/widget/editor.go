package widget

import (
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"patchbay/themes"
	"patchbay/ui"
)

// Editor is several lines of typed text. It grows with the text, up to the height that it is given.
type Editor struct {
	model textarea.Model
	chips chips
	size  ui.Size
	// lines is what Bubbles last drew, and is nil after a change. Bubbles draws all of its text each time, which is
	// too much work for every frame.
	lines []ui.Line
}

// NewEditor returns an editor that holds value, and shows placeholder while it is empty.
func NewEditor(value, placeholder string) *Editor {
	model := textarea.New()
	model.Prompt = ""
	model.ShowLineNumbers = false
	model.MaxHeight = 0
	model.MaxWidth = 0
	if placeholder != "" {
		// Bubbles draws the cursor on the first character, which would then look typed. It trims a plain space.
		model.Placeholder = cursorRest + asPlaceholder(placeholder)
	}
	// These keys would run a clipboard program. The terminal does the copying and the pasting.
	model.KeyMap.Paste.SetEnabled(false)
	model.KeyMap.CopySelection.SetEnabled(false)
	model.SetStyles(textarea.Styles{Focused: textarea.StyleState{
		Placeholder: ui.Style(themes.Faint),
		Selection:   ui.Style(themes.Match),
	}})
	model.Focus()
	editor := &Editor{model: model}
	if value != "" {
		editor.Set(value)
	}
	return editor
}

// cursorRest is the first character of a placeholder. It is drawn as a space.
const cursorRest = "_"

// Value returns the whole text.
func (e *Editor) Value() string { return e.chips.expand(e.Shown()) }

// Shown returns the text with a short label in the place of each large part, so it is cheap however large they are.
func (e *Editor) Shown() string { return unmarkTabs(e.model.Value()) }

// Set replaces the text, and puts the cursor at its end.
func (e *Editor) Set(value string) {
	e.chips = nil
	shown := e.chips.fold(unixLines(value))
	e.model.SetValue(markTabs(shown))
	e.lines = nil
}

// AroundCursor returns what is shown before the cursor, and what is shown after it.
func (e *Editor) AroundCursor() (before, after string) {
	shown := e.Shown()
	after = shown
	for range e.model.Line() {
		_, after, _ = strings.Cut(after, "\n")
	}
	after = string([]rune(after)[e.model.Column():])
	return strings.TrimSuffix(shown, after), after
}

// Complete puts text in the place of the word that ends at the cursor.
func (e *Editor) Complete(word, text string) {
	before, after := e.AroundCursor()
	head := strings.TrimSuffix(before, word) + text
	e.showAroundCursor(markTabs(head), markTabs(after))
}

func (e *Editor) showAroundCursor(before, after string) {
	e.model.SetValue(after)
	e.model.MoveToBegin()
	e.model.InsertString(before)
	e.lines = nil
}

// Insert types text at the cursor.
func (e *Editor) Insert(text string) { e.Type(tea.PasteMsg{Content: text}) }

// Type takes a key or a paste.
func (e *Editor) Type(msg tea.Msg) {
	before := e.model.Value()
	if paste, ok := msg.(tea.PasteMsg); ok {
		shown := e.chips.paste(before, unixLines(paste.Content))
		msg = tea.PasteMsg{Content: markTabs(shown)}
	}
	e.model, _ = e.model.Update(msg)
	head, tail, broken := e.chips.repair(before, e.model.Value())
	if broken {
		e.showAroundCursor(head, tail)
	}
	e.lines = nil
}

// OnFirstRow reports whether the cursor is on the first row of the text as it is wrapped.
func (e *Editor) OnFirstRow() bool {
	return e.model.Line() == 0 && e.model.LineInfo().RowOffset == 0
}

// OnLastRow reports whether the cursor is on the last row of the text as it is wrapped.
func (e *Editor) OnLastRow() bool {
	wrapping := e.model.LineInfo()
	return e.model.Line() == e.model.LineCount()-1 && wrapping.RowOffset == wrapping.Height-1
}

// Fit lays out the text in at most that size, with the cursor in view.
func (e *Editor) Fit(size ui.Size) {
	if e.lines != nil && size == e.size {
		return
	}
	e.size = size
	// MaxHeight also shrinks the cache of wrapped lines at the next key, so it is set only while the height is chosen.
	e.model.DynamicHeight = true
	e.model.MaxHeight = max(size.Height, 1)
	e.model.SetWidth(size.Width)
	e.model.DynamicHeight = false
	e.model.MaxHeight = 0
	if e.model.Height() >= size.Height {
		// Bubbles can scroll to the cursor only in text that an update has laid out.
		e.model, _ = e.model.Update(nil)
	}
	drawn := e.model.View()
	if e.model.Length() == 0 {
		drawn = strings.Replace(drawn, cursorRest, " ", 1)
	}
	e.lines = ui.Parse(drawn)
}

// View draws what the last Fit laid out.
func (e *Editor) View() []ui.Line { return e.lines }
