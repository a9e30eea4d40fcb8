package widget

// Draft is all that was typed into an Arguments, valid or not. Its zero value holds nothing.
type Draft struct {
	text string
}

// Draft returns what was typed. Later typing does not change it.
func (a Arguments) Draft() Draft {
	text, _ := a.object()
	return Draft{text: text}
}

// Restore shows a draft again. If the schema has changed since, what the form cannot hold is shown as JSON.
func (a *Arguments) Restore(draft Draft) {
	if draft.text != "" {
		a.Set(draft.text)
	}
}
