package screen

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/keys"
	"patchbay/themes"
	"patchbay/ui"
)

// Field is one row of a Form: typed text, or a choice among options.
type Field struct {
	Label    string
	Required bool
	Help     string
	Input    *ui.Input
	Options  []string
	Choice   int
	// Suggestions are completions of the text.
	Suggestions []string
}

// TextField returns a field for typed text.
func TextField(label, value, placeholder, help string) *Field {
	return &Field{Label: label, Help: help, Input: ui.NewInput(value, placeholder)}
}

// Value is the text, or the chosen option.
func (f *Field) Value() string {
	if f.Input != nil {
		return f.Input.Value()
	}
	return f.Options[f.Choice]
}

// Form is a list of fields, one of which has the focus.
type Form struct {
	Base
	Fields []*Field
	// Fault is shown below the fields until the next change.
	Fault error
	list  ui.List
}

// Focused is the field with the focus, or nil if there are none.
func (f *Form) Focused() *Field {
	if !f.list.Clamp(len(f.Fields)) {
		return nil
	}
	return f.Fields[f.list.Cursor]
}

// Focus moves the focus to a field.
func (f *Form) Focus(field int) { f.list.Cursor = field }

// Typing is true on a choice too, so that a letter never acts as a key in a form.
func (f *Form) Typing() bool { return true }

// Keys implements Screen.
func (f *Form) Keys() []keys.Offer {
	offers := append(keys.Quiet(keys.PreviousField, keys.Up, keys.Down), keys.Offer{Action: keys.NextField, Quiet: len(f.Fields) < 2})
	if field := f.Focused(); field != nil && field.Input == nil {
		offers = append(offers, keys.As(keys.Right, "change"), keys.Offer{Action: keys.Left, Quiet: true})
	} else if field != nil && len(field.Suggestions) > 0 {
		offers = append(offers, keys.Offer{Action: keys.Complete})
	}
	return offers
}

// Take acts, and reports whether the action was the form's.
func (f *Form) Take(action keys.Action) bool {
	field, count := f.Focused(), max(len(f.Fields), 1)
	switch action {
	case keys.NextField, keys.Down:
		f.list.Cursor = (f.list.Cursor + 1) % count
	case keys.PreviousField, keys.Up:
		f.list.Cursor = (f.list.Cursor + count - 1) % count
	case keys.Right:
		field.Choice, f.Fault = (field.Choice+1)%len(field.Options), nil
	case keys.Left:
		field.Choice, f.Fault = (field.Choice+len(field.Options)-1)%len(field.Options), nil
	case keys.Complete:
		field.Input.Set(field.Suggestions[(slices.Index(field.Suggestions, field.Value())+1)%len(field.Suggestions)])
	default:
		return false
	}
	return true
}

// Type edits the text. On a choice, space takes the next option and a letter takes one that starts with it.
func (f *Form) Type(msg tea.Msg) tea.Cmd {
	field := f.Focused()
	key, _ := msg.(tea.KeyPressMsg)
	switch {
	case field == nil:
	case field.Input != nil:
		if field.Input.Update(msg) {
			f.Fault = nil
		}
	case key.Text == " ":
		f.Take(keys.Right)
	case key.Text != "":
		if at := slices.IndexFunc(field.Options, func(option string) bool { return ui.IndexFold(option, key.Text) == 0 }); at >= 0 {
			field.Choice = at
		}
	}
	return nil
}

// View implements Screen.
func (f *Form) View(width, height int) []ui.Line {
	var below ui.Page
	if f.Fault != nil {
		below.Hang(ui.Line{ui.S(themes.Error, "✕ ")}, ui.S(themes.Error, f.Fault.Error()))
	}
	if field := f.Focused(); field != nil {
		if len(field.Suggestions) > 0 {
			below.Line(ui.S(themes.Code, ui.Brief(strings.Join(field.Suggestions, "  "))))
		}
		below.Text(themes.Muted, field.Help)
	}
	notes := ui.Indent(below.All(width-3), 2)
	notes = notes[:min(len(notes), height/2)]
	labelWidth := 0
	for _, field := range f.Fields {
		labelWidth = max(labelWidth, min(ui.Line{ui.Text(field.Label)}.Width()+2, width/3))
	}
	rows := f.list.View(width, min(len(f.Fields), height-len(notes)-1), len(f.Fields), func(i, width int) ui.Line {
		label := ui.Line{ui.Text(f.Fields[i].Label)}
		if f.Fields[i].Required {
			label = append(label, ui.S(themes.Warn, " *"))
		}
		return slices.Concat(label.Fit(labelWidth), ui.Line{ui.Space(2)}, f.Fields[i].view(width-labelWidth-2, i == f.list.Cursor))
	})
	return slices.Concat(rows, []ui.Line{nil}, notes)
}

func (f *Field) view(width int, focused bool) ui.Line {
	if f.Input != nil {
		return f.Input.View(width, focused)
	}
	var line ui.Line
	for i, option := range f.Options {
		if i == f.Choice {
			line = append(line, ui.S(themes.Active, "● "+option+"  "))
		} else {
			line = append(line, ui.Faint("○ "+option+"  "))
		}
	}
	if line.Width() > width {
		return ui.Line{ui.Faint("‹ "), ui.S(themes.Active, f.Value()), ui.Faint(fmt.Sprintf(" ›  %d of %d", f.Choice+1, len(f.Options)))}
	}
	return line
}
