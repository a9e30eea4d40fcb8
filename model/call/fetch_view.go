package call

import (
	"slices"
	"strings"

	"patchbay/ui"
	"patchbay/ui/markdown"
)

// View implements screen.Screen.
func (f Fetch) View() []ui.Line {
	result := resultPane{title: f.Title()}
	result.preview = []ui.Line{{ui.Space(ui.Margin), ui.Muted("Nothing has been sent yet.")}}
	if f.isFollowing() {
		result.note = "following: " + ui.Count(f.followed[f.uri], "update")
	}
	if !f.hasForm() {
		return f.request.view(result)
	}
	result.title = "Messages"
	if f.listing.URI != "" {
		result.title = "Contents"
	}
	layout := f.request.layout
	pane := ui.NewPane(layout.form, f.Title(), f.isEditing())
	return layout.view(pane.View(f.formView()), f.request.view(result))
}

func (f Fetch) formView() []ui.Line {
	if f.isEditing() {
		return append(f.description(), f.form.View()...)
	}
	var pairs []string
	for _, field := range f.form.Fields() {
		if value, ok := f.sent[field.Label]; ok {
			pairs = append(pairs, field.Label+"="+head(value))
		}
	}
	sent := strings.Join(pairs, "  ")
	masked := f.request.services.Secrets.Head(sent)
	summary := []ui.Line{{ui.Space(ui.Margin), ui.Muted(ui.Brief(masked))}}
	switch {
	case f.request.layout.isFormFolded():
		return summary
	case masked != sent:
		// A secret shows only while the person is typing.
		return slices.Concat(f.description(), summary)
	default:
		return slices.Concat(f.description(), formLines(f.form.View(), f.request.focus))
	}
}

func (f Fetch) description() []ui.Line {
	if f.listing.Description == "" {
		return nil
	}
	room := f.request.layout.form.Inside()
	var page ui.Page
	page.Line(ui.Muted(markdown.Summary(f.listing.Description)))
	return append(ui.AtMost(page.Indented(room.Width), max(room.Height/descriptionShare, 1)), nil)
}
