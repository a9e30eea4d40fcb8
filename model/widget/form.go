package widget

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/keys"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/markdown"
)

// Form is a list of fields, one of which has the focus. A screen that shows one counts as typing even on a choice,
// so that a letter never acts as a key there.
type Form struct {
	// Fault is shown below the fields until the next change.
	Fault error

	fields       []*Field
	longestLabel int
	list         ui.List
	size         ui.Size
}

// NewForm returns a form with the focus on its first field.
func NewForm(fields ...*Field) Form {
	form := Form{fields: fields}
	form.list.SetCount(len(fields))
	for _, field := range fields {
		form.longestLabel = max(form.longestLabel, ui.Line{ui.Text(field.Label)}.Width())
	}
	return form
}

// Fields returns the fields in their order.
func (f Form) Fields() []*Field { return f.fields }

// Focused returns the field with the focus, or nil if there are no fields.
func (f Form) Focused() *Field {
	if len(f.fields) == 0 {
		return nil
	}
	return f.fields[f.list.Cursor()]
}

// Focus moves the focus to a field.
func (f *Form) Focus(field int) { f.list.Select(field) }

// Keys lists the keys that work now. The owner adds enter.
func (f Form) Keys() []keys.Shortcut {
	shortcuts := keys.Hidden(keys.PreviousField, keys.Up, keys.Down)
	shortcuts = append(shortcuts, keys.NextField.Shown().HiddenIf(len(f.fields) < 2))
	switch field := f.Focused(); {
	case field == nil:
		return shortcuts
	case field.isChoice():
		return append(shortcuts, keys.Right.As("change"), keys.Left.Hidden())
	case len(field.Suggestions) > 0:
		return append(shortcuts, keys.Complete.Shown())
	default:
		return shortcuts
	}
}

// Act takes an action, and reports whether it was one of the form's.
func (f *Form) Act(action keys.Action) bool {
	switch action {
	case keys.NextField, keys.Down:
		f.moveFocus(1)
	case keys.PreviousField, keys.Up:
		f.moveFocus(-1)
	case keys.Right:
		f.cycleChoice(1)
	case keys.Left:
		f.cycleChoice(-1)
	case keys.Complete:
		f.Focused().takeNextSuggestion()
	default:
		return false
	}
	return true
}

func (f *Form) moveFocus(step int) {
	if count := len(f.fields); count > 0 {
		f.Focus((f.list.Cursor() + step + count) % count)
	}
}

func (f *Form) cycleChoice(step int) {
	f.Focused().cycle(step)
	f.Fault = nil
}

// Type edits the text. On a choice, space takes the next option and a letter takes one that starts with it.
func (f *Form) Type(msg tea.Msg) {
	field := f.Focused()
	if field == nil {
		return
	}
	if !field.isChoice() {
		changed := field.Input.Type(msg)
		if changed {
			f.Fault = nil
		}
		return
	}
	key, _ := msg.(tea.KeyPressMsg)
	if key.Text == " " {
		f.cycleChoice(1)
	} else if key.Text != "" {
		field.chooseByLetter(key.Text)
	}
}

// labelWidth leaves room for the mark of a required field.
func (f Form) labelWidth() int { return min(f.longestLabel+2, f.size.Width/3) }

func (f Form) valueWidth() int { return f.list.RowWidth() - f.labelWidth() - 2 }

// Fit lays out the form at a size.
func (f *Form) Fit(size ui.Size) {
	f.size = size
	rows := min(len(f.fields), size.Height-len(f.notes())-1)
	f.list.Fit(size.WithHeight(rows))
	if field := f.Focused(); field != nil && !field.isChoice() {
		field.Input.Fit(f.valueWidth())
	}
}

// View draws the form.
func (f Form) View() []ui.Line {
	return slices.Concat(f.list.View(f.row), []ui.Line{nil}, f.notes())
}

func (f Form) row(i, _ int) ui.Line {
	field := f.fields[i]
	value := field.valueView(f.valueWidth(), i == f.list.Cursor())
	return slices.Concat(field.labelView().Fit(f.labelWidth()), ui.Line{ui.Space(2)}, value)
}

// notes is what stands below the fields: the fault, and the suggestions and help of the focused field.
func (f Form) notes() []ui.Line {
	var notes ui.Page
	if f.Fault != nil {
		notes.Hang(ui.Line{ui.Error("✕ ")}, ui.Error(f.Fault.Error()))
	}
	if field := f.Focused(); field != nil {
		if len(field.Suggestions) > 0 {
			notes.Line(ui.Code(ui.Brief(strings.Join(field.Suggestions, "  "))))
		}
		markdown.Description(&notes, themes.Muted, 0, field.Help)
	}
	return ui.AtMost(notes.Indented(f.size.Width), f.size.Height/2)
}
