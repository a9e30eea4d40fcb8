package call

import (
	"fmt"
	"slices"
	"strings"

	"patchbay/ui"
	"patchbay/ui/markdown"
	"patchbay/ui/views"
)

const (
	// descriptionShare is the part of the form's pane that the description may take.
	descriptionShare = 6
	maxNoticeRows    = 3
	maxListedCalls   = 8
	// maxPreviewBytes bounds the work of laying out a schema or the arguments, which is done at each key.
	maxPreviewBytes = 8 << 10
)

func (t *Tool) fit() {
	t.request.fit(t.size, true)
	room := t.request.layout.form.Inside()
	t.heading = t.headingLines(room)
	if !t.request.layout.isFormFolded() {
		t.form.Fit(room.Shorter(len(t.heading)))
	}
	t.preview = nil
	if !t.request.wasSent && t.request.layout.sideBySide {
		t.preview = t.previewLines(t.request.layout.result.Inside())
	}
}

// View implements screen.Screen.
func (t Tool) View() []ui.Line {
	layout := t.request.layout
	pane := ui.NewPane(layout.form, t.Title(), t.request.focus == onForm)
	if t.earlier.stepsBack > 0 {
		count := len(t.earlier.calls)
		pane.Footer = ui.Line{ui.Muted(fmt.Sprintf("earlier call %d of %d", count-t.earlier.stepsBack+1, count))}
	}
	result := resultPane{title: "Result", preview: t.preview}
	if layout.sideBySide {
		result.note = ui.Brief(t.shownSent)
	}
	return layout.view(pane.View(t.formView()), t.request.view(result))
}

func (t Tool) formView() []ui.Line {
	room := t.request.layout.form.Inside()
	switch {
	case t.request.layout.isFormFolded():
		return []ui.Line{{ui.Space(ui.Margin), ui.Muted(ui.Brief(t.shownSent))}}
	case t.request.focus != onForm && t.shownSent != t.sent:
		// A secret shows only while the person is typing.
		var page ui.Page
		page.JSON(t.shownSent[:min(len(t.shownSent), maxPreviewBytes)])
		return slices.Concat(t.heading, page.Indented(room.Width))
	default:
		return slices.Concat(t.heading, formLines(t.form.View(), t.request.focus))
	}
}

// headingLines lays out the description, and what the person must know before they send the form.
func (t Tool) headingLines(room ui.Size) []ui.Line {
	var description, notices ui.Page
	description.Line(views.Effect(t.definition), ui.Space(2), ui.Muted(markdown.Summary(t.definition.Description)))
	if t.isGone {
		notices.Line(ui.Warn("The server no longer has this tool."))
	} else if t.hasChanged {
		notices.Line(ui.Warn("The tool's definition has changed."))
	}
	if len(t.earlier.omitted) > 0 {
		notices.Line(ui.Warn("Left out as secret: " + ui.Brief(strings.Join(t.earlier.omitted, ", "))))
	}
	return slices.Concat(
		ui.AtMost(description.Indented(room.Width), max(room.Height/descriptionShare, 1)),
		ui.AtMost(notices.Indented(room.Width), maxNoticeRows),
		[]ui.Line{nil},
	)
}

// previewLines lays out the earlier calls, and what the tool says that it returns.
func (t Tool) previewLines(room ui.Size) []ui.Line {
	var page ui.Page
	page.Line(ui.Muted("Nothing has been sent yet."))
	calls := t.earlier.calls
	if len(calls) > 0 {
		page.Heading("Earlier calls", ui.Faint("  pgup recalls one"))
	}
	for stepsBack := 1; stepsBack <= min(len(calls), maxListedCalls); stepsBack++ {
		arguments := t.request.services.Secrets.Head(head(calls[len(calls)-stepsBack].Arguments))
		row := ui.Line{ui.Space(2), ui.Muted(ui.Brief(arguments))}
		if stepsBack == t.earlier.stepsBack {
			row = ui.Line{ui.Accent("› "), ui.Text(ui.Brief(arguments))}
		}
		page.Line(row.Truncate(room.Width - ui.Margin - 1)...)
	}
	if schema := t.definition.OutputSchema; schema != "" && len(schema) <= maxPreviewBytes {
		page.Heading("Output schema", ui.Faint("  the result is checked against it"))
		page.JSON(schema)
	}
	var pager ui.Pager
	pager.Show(&page)
	pager.Fit(room.Narrower(ui.Margin))
	return ui.Indent(pager.View(), ui.Margin)
}

// head is more of a text than a row can show.
func head(text string) string {
	const rowBytes = 1 << 10
	return text[:min(len(text), rowBytes)]
}
