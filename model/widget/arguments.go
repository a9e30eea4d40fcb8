package widget

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/ui"
)

// Arguments edits one JSON object: as a form made from its schema, as raw JSON, or in the person's editor.
type Arguments struct {
	schema string
	form   schemaForm
	// raw is nil while the form shows.
	raw *Editor
	// offered is the JSON that was last made from the form. If it comes back unchanged, so does the form, without
	// the skeleton that the JSON was given.
	offered string
	// fault is shown until the next change.
	fault error
	// about shows the schema: that of the focused field below the form, and all of it below the JSON.
	about          ui.Pager
	aboutOverflows bool
	size           ui.Size
}

// NewArguments returns the form for a schema, filled with its defaults.
func NewArguments(schema string) Arguments {
	a := Arguments{schema: schema, form: newSchemaForm(newRoot(schema))}
	a.showForm()
	return a
}

// FieldCount returns the number of rows that the form has now.
func (a Arguments) FieldCount() int { return len(a.form.rows) }

// Set shows an object: in the form if that can hold it exactly, and otherwise as JSON.
func (a *Arguments) Set(object string) {
	a.offered = ""
	if tool.CheckObject(object) != nil {
		a.showRaw(object)
		return
	}
	filled := a.form.root.tryFill(gjson.Parse(object))
	if !filled {
		a.SetJSON(object)
		a.explainJSON()
		return
	}
	a.form.layOut()
	a.showForm()
}

// explainJSON names the members of the raw JSON for which the form has no field.
func (a *Arguments) explainJSON() {
	if err := tool.CheckKnown(a.schema, a.rawObject()); err != nil {
		a.fault = fmt.Errorf("%w, so the values stay JSON", err)
	}
}

// ShowFault shows why the values were not sent, until the next change.
func (a *Arguments) ShowFault(fault error) { a.fault = fault }

// SetJSON shows an object as JSON.
func (a *Arguments) SetJSON(object string) { a.showRaw(forEditing(object)) }

func forEditing(object string) string { return escapeUntypable(jsontext.Indent(object)) }

func (a *Arguments) showForm() {
	a.raw = nil
	a.fault = nil
	a.describeField()
}

func (a *Arguments) describeField() {
	a.about.Show(a.form.about())
	a.about.ScrollTo(0)
}

func (a *Arguments) showRaw(text string) {
	a.raw = NewEditor(text, "")
	a.fault = nil
	a.about.Show(outlineOf(a.form.root.shape))
	a.about.ScrollTo(0)
}

func (a Arguments) rawObject() string { return cmp.Or(strings.TrimSpace(a.raw.Value()), "{}") }

// offer returns what is typed in the form as JSON, with a skeleton for what is missing.
func (a *Arguments) offer() string {
	object := a.form.root.json(true)
	if object == "{}" {
		object = tool.Skeleton(a.schema)
	}
	a.offered = forEditing(object)
	return a.offered
}

// Submit returns the object if it suits the schema. Otherwise the form shows why it does not.
func (a *Arguments) Submit() (object string, valid bool) {
	if a.raw != nil {
		object = a.rawObject()
		a.fault = tool.Validate(a.schema, object)
	} else {
		object = a.form.root.json(false)
		a.fault = a.form.check(a.schema)
		a.describeField()
	}
	return jsontext.Compact(object), a.fault == nil
}

// Keys lists the keys that work now. The owner adds enter.
func (a Arguments) Keys() []keys.Shortcut {
	var scrolling []keys.Shortcut
	if a.aboutOverflows {
		scrolling = []keys.Shortcut{keys.DetailDown.As("schema"), keys.DetailUp.Hidden()}
	}
	if a.raw != nil {
		own := []keys.Shortcut{keys.NewLine.Shown(), keys.RawJSON.As("form"), keys.External.Shown()}
		return append(own, scrolling...)
	}
	// A narrow footer drops the later keys, so those that are hardest to guess come first.
	first := append(a.form.containerKeys(), keys.RawJSON.Shown())
	if a.form.focused().isText() && a.form.focused().takesString() {
		first = append(first, keys.NewLine.Hidden())
	}
	return slices.Concat(first, a.form.movingKeys(), keys.Shown(keys.External), a.form.blankKey(), scrolling)
}

// Act takes an action, and reports whether it was one of this widget's.
func (a *Arguments) Act(action keys.Action) (effects screen.Effects, taken bool) {
	switch action {
	case keys.NewLine:
		a.breakLine()
	case keys.RawJSON:
		a.switchView()
	case keys.External:
		return a.editExternally(), true
	case keys.DetailDown:
		a.about.Move(ui.Down)
		return nil, a.aboutOverflows
	case keys.DetailUp:
		a.about.Move(ui.Up)
		return nil, a.aboutOverflows
	default:
		if a.raw != nil {
			return nil, false
		}
		return nil, a.actOnForm(action)
	}
	return nil, true
}

// breakLine types the mark of a line break in a field, since an Input drops the breaks that end a paste.
func (a *Arguments) breakLine() {
	if a.raw == nil {
		a.Type(tea.PasteMsg{Content: breakMark})
	} else {
		a.Type(tea.PasteMsg{Content: "\n"})
	}
}

func (a *Arguments) actOnForm(action keys.Action) bool {
	switch action {
	case keys.NextField, keys.Down:
		a.form.moveFocus(1)
	case keys.PreviousField, keys.Up:
		a.form.moveFocus(-1)
	default:
		edited := a.form.edit(action)
		if !edited {
			return false
		}
		a.fault = nil
	}
	a.describeField()
	return true
}

func (a *Arguments) switchView() {
	if a.raw == nil {
		a.showRaw(a.offer())
		return
	}
	object := a.rawObject()
	if object == a.offered {
		a.showForm()
		return
	}
	a.fault = tool.CheckObject(object)
	if a.fault != nil {
		return
	}
	a.Set(object)
	if a.raw != nil && a.fault == nil {
		a.fault = errors.New("the form cannot hold these values, so they stay JSON")
	}
}

func (a *Arguments) editExternally() screen.Effects {
	if a.raw == nil {
		return screen.Send(screen.EditJSON{Text: a.offer() + "\n"})
	}
	object := a.rawObject()
	if jsontext.Valid(object) {
		object = jsontext.Indent(object)
	}
	return screen.Send(screen.EditJSON{Text: object + "\n"})
}

// TakeEdit takes what came back from the person's editor.
func (a *Arguments) TakeEdit(edit screen.JSONEdited) {
	switch {
	case edit.Err != nil:
		a.fault = fmt.Errorf("the editor failed (%w); set $EDITOR", edit.Err)
	case a.offered != "" && strings.TrimSpace(edit.Text) == a.offered:
		a.showForm()
	default:
		a.Set(edit.Text)
	}
}

// Type takes a key or a paste.
func (a *Arguments) Type(msg tea.Msg) {
	if a.raw != nil {
		a.fault = nil
		a.raw.Type(msg)
		return
	}
	changed := a.form.typeIn(msg)
	if changed {
		a.showForm()
	}
}

// Fit lays out the form or the JSON at a size. The schema gets a third of it, or all that the values leave.
func (a *Arguments) Fit(size ui.Size) {
	a.size = size
	room := max(size.Height-len(a.faultView())-1, 1)
	aboutSize := size.Narrower(ui.Margin + 1)
	// A pager scrolls when it is fitted, so a copy does the measuring.
	least := a.about
	least.ScrollTo(0)
	least.Fit(aboutSize.WithHeight(room / 3))
	valueRows := room - len(least.View())
	if a.raw == nil {
		valueRows = min(valueRows, len(a.form.rows))
		a.form.fit(size.WithHeight(valueRows))
	} else {
		a.raw.Fit(aboutSize.WithHeight(valueRows))
		valueRows = len(a.raw.View())
	}
	a.about.Fit(aboutSize.WithHeight(room - valueRows))
	least.Fit(aboutSize.WithHeight(room - valueRows))
	a.aboutOverflows = least.HasMore()
}

// View draws the form or the JSON, then the fault, then the schema.
func (a Arguments) View() []ui.Line {
	var values []ui.Line
	switch {
	case a.raw != nil:
		values = ui.Indent(a.raw.View(), ui.Margin)
	case a.FieldCount() == 0 && a.fault == nil:
		return []ui.Line{{ui.Muted("  There is nothing to fill in.")}}
	default:
		values = a.form.view()
	}
	return slices.Concat(values, []ui.Line{nil}, a.faultView(), ui.Indent(a.about.View(), ui.Margin))
}

func (a Arguments) faultView() []ui.Line {
	if a.fault == nil {
		return nil
	}
	var fault ui.Page
	fault.Hang(ui.Line{ui.Error("✕ ")}, ui.Error(a.fault.Error()))
	return ui.AtMost(fault.Indented(a.size.Width), max(a.size.Height/3, 1))
}
