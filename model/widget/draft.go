package widget

import (
	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// Draft is all that was typed into an Arguments, valid or not. Its zero value holds nothing.
type Draft struct {
	schema string
	root   *node
	row    int
	isRaw  bool
	raw    string
	// offered is as in Arguments.
	offered string
}

// Draft returns what was typed. Later typing does not change it.
func (a Arguments) Draft() Draft {
	draft := Draft{schema: a.schema, root: a.form.root.clone(nil), row: a.form.list.Cursor(), offered: a.offered}
	if a.raw != nil {
		draft.isRaw = true
		draft.raw = a.raw.Value()
	}
	return draft
}

// Restore shows a draft again in a new form. If the schema has changed since, the parameters that were left at their
// defaults take the new ones, and what the form cannot hold is shown as JSON.
func (a *Arguments) Restore(draft Draft) {
	if draft.root == nil {
		return
	}
	if draft.schema == a.schema {
		a.form = newSchemaForm(draft.root.clone(nil))
		a.form.focus(draft.row)
		a.offered = draft.offered
		a.showForm()
	} else {
		a.carryOver(draft)
	}
	if draft.isRaw {
		a.showRaw(draft.raw)
		a.explainJSON()
	}
}

// carryOver fills a new form with the parameters that the person changed under an earlier schema.
func (a *Arguments) carryOver(draft Draft) {
	typed := gjson.Parse(draft.root.json(false))
	if draft.root.is(tool.UnionKind) || a.form.root.is(tool.UnionKind) {
		a.Set(typed.Raw)
		return
	}
	untouched := jsontext.Fields(gjson.Parse(newRoot(draft.schema).json(false)))
	var changed jsontext.Object
	allFit := true
	for name, value := range jsontext.Members(typed) {
		if value.Raw != untouched[name].Raw {
			changed.Set(name, value.Raw)
			field, exists := a.form.root.find([]string{name})
			fits := exists && field.tryFill(value)
			allFit = allFit && fits
		}
		delete(untouched, name)
	}
	if !allFit {
		a.Set(changed.String())
		return
	}
	// The defaults that remain are those that the person took out.
	for name := range untouched {
		if field, exists := a.form.root.find([]string{name}); exists {
			field.presence = leftOut
		}
	}
	a.form.layOut()
	a.showForm()
}
