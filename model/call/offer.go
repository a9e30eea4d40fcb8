package call

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/mcp"
	"patchbay/mcp/tool"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/ui"
)

// Offer is the dialog that reads a resource, or fills in a template or a prompt first.
type Offer struct {
	outcome
	server  string
	offer   tool.Offer
	form    screen.Form
	editing bool
	uri     string // of the resource that was read
	updates int    // to it, that have been shown
	asked   int    // completions; only the latest one's answer is shown
}

// OpenOffer shows the dialog.
func OpenOffer(host screen.Host, backend Backend, server string, offer tool.Offer) tea.Cmd {
	o := &Offer{outcome: outcome{host: host, backend: backend, stem: server + "-" + offer.Name}, server: server, offer: offer, editing: true}
	for _, param := range offer.Params {
		field := screen.TextField(param.Name, "", "", param.Description)
		field.Required = param.Required
		o.form.Fields = append(o.form.Fields, field)
	}
	if o.form.Fields == nil {
		return tea.Batch(host.Open(o), o.send())
	}
	return tea.Batch(host.Open(o), o.complete())
}

// Title implements screen.Dialog.
func (o *Offer) Title() string {
	return o.server + " › " + ui.Brief(cmp.Or(o.offer.URI, o.offer.Name))
}

func (o *Offer) values() map[string]string {
	values := map[string]string{}
	for _, field := range o.form.Fields {
		if field.Value() != "" {
			values[field.Label] = field.Value()
		}
	}
	return values
}

func (o *Offer) complete() tea.Cmd {
	o.asked++
	asked, field, values := o.asked, o.form.Focused(), o.values()
	return screen.Async(func() (tool.Suggestions, error) {
		return o.backend.Complete(o.host.Context(), panelCaller(), o.server, o.offer, field.Label, values)
	}, func(suggestions tool.Suggestions, _ error) tea.Cmd {
		if asked == o.asked {
			field.Suggestions = suggestions.Values
		}
		return nil
	})
}

func (o *Offer) send() tea.Cmd {
	values := o.values()
	if at := slices.IndexFunc(o.form.Fields, func(f *screen.Field) bool { return f.Required && f.Value() == "" }); at >= 0 {
		o.form.Focus(at)
		o.form.Fault = fmt.Errorf("%s is required", o.form.Fields[at].Label)
		return nil
	}
	if o.uri = o.offer.URI; o.offer.Template {
		if o.uri, o.form.Fault = tool.FillTemplate(o.offer.URI, values); o.form.Fault != nil {
			return nil
		}
	}
	o.editing = false
	o.updates, _ = o.followed()
	uri := o.uri
	return o.start(func(ctx context.Context, caller mcp.Caller) (tool.Result, error) {
		if uri != "" {
			return o.backend.Read(ctx, caller, o.server, uri)
		}
		return o.backend.Prompt(ctx, caller, o.server, o.offer.Name, values)
	})
}

func (o *Offer) followed() (updates int, following bool) {
	if server, err := o.host.Snapshot().Find(o.server); err == nil {
		updates, following = server.Followed[o.uri]
	}
	return updates, following
}

// Refresh reads a followed resource again when it changes.
func (o *Offer) Refresh() tea.Cmd {
	if updates, _ := o.followed(); updates > o.updates && !o.editing && !o.running() {
		return o.send()
	}
	return nil
}

// Typing implements screen.Screen.
func (o *Offer) Typing() bool { return o.editing || o.outcome.Typing() }

// Type implements screen.Screen.
func (o *Offer) Type(msg tea.Msg) tea.Cmd {
	if !o.editing {
		return o.outcome.Type(msg)
	}
	o.form.Type(msg)
	return o.complete()
}

// Keys implements screen.Screen.
func (o *Offer) Keys() []keys.Offer {
	switch {
	case o.editing:
		return slices.Concat([]keys.Offer{keys.As(keys.Enter, "get")}, o.form.Keys(), keys.Show(keys.Back))
	case o.running() || o.Typing():
		return o.outcome.Keys()
	}
	follow := keys.If(o.uri != "", keys.Follow, "Only a resource can be followed.")
	if _, following := o.followed(); following {
		follow.Label = "stop following"
	}
	return slices.Concat([]keys.Offer{keys.If(o.form.Fields != nil, keys.Edit, "It takes no arguments."), keys.As(keys.Resend, "reload"), follow}, o.outcome.Keys(), keys.Show(keys.Back))
}

// Act implements screen.Screen.
func (o *Offer) Act(action keys.Action) tea.Cmd {
	if o.editing && o.form.Take(action) {
		if action == keys.Complete {
			return nil
		}
		return o.complete()
	}
	if !o.editing {
		if cmd, taken := o.take(action); taken {
			return cmd
		}
	}
	switch action {
	case keys.Enter, keys.Resend:
		return o.send()
	case keys.Edit:
		o.editing = true
	case keys.Follow:
		_, following := o.followed()
		uri := o.uri
		o.updates = 0
		return screen.Attempt(o.host, "", func() error { return o.backend.Follow(o.host.Context(), panelCaller(), o.server, uri, !following) })
	default:
		o.host.Close(o)
	}
	return nil
}

// View implements screen.Screen.
func (o *Offer) View(width, height int) []ui.Line {
	if o.editing {
		return ui.Stack(width, height, []ui.Line{{ui.Muted("  " + ui.Brief(o.offer.Description))}, nil}, o.form.View, nil)
	}
	note := ""
	if updates, following := o.followed(); following {
		note = "following: " + ui.Count(updates, "update")
	}
	return o.view(width, height, note)
}
