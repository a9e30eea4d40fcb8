package call

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/model/screen"
	"patchbay/model/widget"
)

// relisted brings a prompt as the server lists it now.
type relisted struct {
	version int
	listing tool.Listing
}

// listingForm makes the form of a template or a prompt, with the values that were typed for it before.
func listingForm(listing tool.Listing, typed map[string]string) widget.Form {
	var fields []*widget.Field
	for _, param := range listing.Params {
		field := widget.TextField(param.Name, "", param.Description)
		field.Input.Set(typed[param.Name])
		field.Required = param.Required
		fields = append(fields, field)
	}
	return widget.NewForm(fields...)
}

// refresh asks for a prompt's definition again when that may have changed. A template needs no such care, since its
// variables are part of its URI.
func (f *Fetch) refresh(snapshot *workspace.Snapshot) screen.Effects {
	f.followed = nil
	server := f.request.refresh(snapshot)
	if server == nil {
		return nil
	}
	f.followed = server.Followed
	f.origin = server.Entry.Origin()
	if f.listing.URI != "" || server.Status != mcp.OK || server.ListingsVersion == f.listingsVersion {
		return nil
	}
	isFirst := f.listingsVersion == 0
	f.listingsVersion = server.ListingsVersion
	if isFirst {
		return nil
	}
	return screen.Run(f.relistCommand())
}

func (f Fetch) relistCommand() tea.Cmd {
	services := f.request.services
	return func() tea.Msg {
		// If the list fails or lacks the prompt, the form stays as it is, and sending it shows the server's error.
		prompts, _ := services.Hub.Prompts(services.Context, panelCaller(), f.request.server)
		at := slices.IndexFunc(prompts, func(prompt tool.Listing) bool { return prompt.Name == f.listing.Name })
		if at < 0 {
			return nil
		}
		return relisted{version: f.listingsVersion, listing: prompts[at]}
	}
}

// adopt takes a prompt's present definition, and keeps what was typed.
func (f *Fetch) adopt(latest relisted) {
	if latest.version != f.listingsVersion || latest.listing.Raw == f.listing.Raw {
		return
	}
	focused := f.form.Focused()
	f.listing = latest.listing
	f.form = listingForm(f.listing, f.values())
	for i, field := range f.form.Fields() {
		if focused != nil && field.Label == focused.Label {
			f.form.Focus(i)
		}
	}
	if !f.hasForm() {
		f.sent = nil
		f.request.focus = onResult
	}
}
