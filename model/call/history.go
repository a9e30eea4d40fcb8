package call

import (
	"patchbay/mcp/config"
	"patchbay/mcp/tool"
	"patchbay/model/screen"
)

// History holds the dialogs that the person has left in this run, so that each opens again with what was typed in it.
// Its zero value is empty.
type History struct {
	tools   map[subject]Tool
	fetches map[subject]Fetch
}

// subject is what a dialog is about.
type subject struct {
	server, name, uri string
}

// Keep takes a dialog that is closing. It lets go of the result, which may be very large.
func (h *History) Keep(dialog screen.Screen) {
	if h.tools == nil {
		h.tools = map[subject]Tool{}
		h.fetches = map[subject]Fetch{}
	}
	switch dialog := dialog.(type) {
	case Tool:
		dialog.request = dialog.request.unsent()
		h.tools[subject{server: dialog.entry.Name, name: dialog.definition.Name}] = dialog
	case Fetch:
		dialog.request = dialog.request.unsent()
		h.fetches[listingSubject(dialog.request.server, dialog.listing)] = dialog
	}
}

func listingSubject(server string, listing tool.Listing) subject {
	return subject{server: server, name: listing.Name, uri: listing.URI}
}

// OpenTool returns the dialog for a tool of the server that entry defines, and the effects that start it.
func (h *History) OpenTool(services Services, entry config.Entry, definition tool.Definition) (Tool, screen.Effects) {
	t, wasOpen := h.tools[subject{server: entry.Name, name: definition.Name}]
	// Another file's server may have taken over the name, and must not get what was typed for this one.
	if !wasOpen || t.entry.Origin() != entry.Origin() {
		t = newTool(services, entry, definition)
	}
	t.entry = entry
	t.adopt(definition)
	t.hasChanged = false
	return t, t.loadCalls()
}

// OpenFetch returns the dialog for a resource or a prompt, and the effects that start it.
func (h *History) OpenFetch(services Services, entry config.Entry, listing tool.Listing) (Fetch, screen.Effects) {
	var typed map[string]string
	if left := h.fetches[listingSubject(entry.Name, listing)]; left.origin == entry.Origin() {
		typed = left.values()
	}
	f := newFetch(services, entry.Name, listing, typed)
	start := f.complete
	if !f.hasForm() {
		start = f.submit
	}
	effects := start()
	return f, effects
}

// leave closes a dialog, and has it kept.
func leave(dialog screen.Screen) screen.Effects {
	return screen.Send(screen.KeepForm{Dialog: dialog}, screen.Close{})
}
