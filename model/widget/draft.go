package widget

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

// Restore shows a draft again. If the schema has changed since, what the form cannot hold is shown as JSON.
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
		a.Set(draft.root.json(false))
	}
	if draft.isRaw {
		a.showRaw(draft.raw)
	}
}
