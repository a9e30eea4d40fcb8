package chat

import (
	"slices"

	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/markdown"
	"patchbay/ui/views"
)

const (
	maxTextWidth = 120
	// maxOwnLines keeps a long paste from burying the conversation.
	maxOwnLines = 30
)

func (t *transcript) Len() int              { return len(t.entries) }
func (t *transcript) Plain(item int) string { return t.entries[item].text }

// Lines keeps each entry's layout until the entry or the width changes. Only the pager's Fit calls it, from Update.
func (t *transcript) Lines(item, width int) []ui.Line {
	e := t.entries[item]
	if e.width != width {
		e.width = width
		e.lines = t.layOut(e, min(width, maxTextWidth))
		if t.startsBlock(item) {
			e.lines = append([]ui.Line{nil}, e.lines...)
		}
	}
	if t.selected == noCall || t.calls[t.selected] != item {
		return e.lines
	}
	lines := slices.Clone(e.lines)
	title := 0
	if t.startsBlock(item) {
		title = 1
	}
	lines[title] = lines[title].Fit(min(width, maxTextWidth)).Selected()
	return lines
}

// startsBlock reports whether a blank line goes before an item. Calls that follow each other form one block.
func (t *transcript) startsBlock(item int) bool {
	return item > 0 && (t.entries[item].kind != callEntry || t.entries[item-1].kind != callEntry)
}

func (t *transcript) layOut(e *entry, width int) []ui.Line {
	text := t.secrets.String(e.text)
	switch e.kind {
	case answerEntry:
		if text != e.text {
			// A mask may have replaced the start of a secret that was laid out before.
			e.markdown = markdown.Stream{}
		}
		return ui.Indent(e.markdown.Lines(text, width-ui.Margin), ui.Margin)
	case callEntry:
		return layOutCall(e, t.secrets, width)
	case noteEntry:
		var page ui.Page
		page.Text(e.role, text)
		return ui.Indent(page.All(width-ui.Margin), ui.Margin)
	default:
		return ownMessage(text, e.attachedBytes, width)
	}
}

func ownMessage(text string, attachedBytes, width int) []ui.Line {
	page := &ui.Page{}
	page.Text(themes.Strong, text)
	var pager ui.Pager
	pager.Show(page)
	pager.Fit(ui.Size{Width: width - 1, Height: maxOwnLines})
	lines := pager.View()
	if pager.HasMore() {
		lines = append(lines, leftOut("the message goes on, to "+ui.Bytes(len(text))+" in all"))
	}
	if attachedBytes > 0 {
		lines = append(lines, ui.Line{ui.Muted("with " + ui.Bytes(attachedBytes) + " attached")})
	}
	return ui.StrongQuote(lines)
}

// describeCall shows a call in full, with its result and its traffic.
func (m Model) describeCall(e *entry) *ui.Page {
	secrets := m.services.Secrets
	page := &ui.Page{}
	page.Heading("Arguments")
	views.Body(page, secrets.String(e.call.Arguments))
	if e.change != nil && (e.result == nil || !e.result.Failed) {
		page.Heading("Change")
		page.Diff(secrets.String(e.change.Diff))
		if e.change.Cut {
			page.Line(ui.Muted("The rest of this diff was too long to keep."))
		}
	}
	if e.activity.Output != "" {
		page.Heading("Latest output")
		views.Body(page, e.activity.Output)
	}
	page.Heading("Result")
	if e.result == nil {
		page.Line(ui.Muted("There is none yet."))
	} else {
		views.Body(page, secrets.String(e.resultText()))
		addImages(page, e.result.Images)
	}
	for _, server := range m.snapshot.Servers {
		for _, exchange := range m.services.Hub.Tagged(server.Name, e.call.ID) {
			page.Heading("Traffic with " + server.Name)
			views.Exchange(page, exchange)
		}
	}
	return page
}
