package manage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/settings"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/themes"
	"patchbay/ui"
)

// SecretStore stores a secret, and restarts the servers that read it. It may block.
type SecretStore interface {
	SetSecret(ctx context.Context, name, value string) (settings.Secret, error)
}

// secretStored is the outcome of storing one value.
type secretStored struct {
	secret settings.Secret
	err    error
}

// Variables is the dialog that asks in turn for the variables that a server lacks.
type Variables struct {
	ctx   context.Context
	store SecretStore
	entry config.Entry
	names []string
	// at is the index of the name that is being asked for.
	at       int
	snapshot *workspace.Snapshot
	// input is never drawn.
	input   *widget.Input
	storing bool
	// outdated means that the entry has changed since the dialog opened.
	outdated bool
	// report says where the previous value went.
	report string
	fault  error
	size   ui.Size
}

// NewVariables returns the dialog. There must be at least one name.
func NewVariables(ctx context.Context, store SecretStore, entry config.Entry, names []string) Variables {
	return Variables{ctx: ctx, store: store, entry: entry, names: names, input: widget.NewInput("", "")}
}

// Title implements screen.Screen.
func (v Variables) Title() string {
	title := v.entry.Name + " needs " + v.names[v.at]
	if len(v.names) == 1 {
		return title
	}
	return fmt.Sprintf("%s (%d of %d)", title, v.at+1, len(v.names))
}

// Typing implements screen.Screen.
func (v Variables) Typing() bool { return true }

// Keys implements screen.Screen. There are none while a value is stored, so that the outcome is never missed.
func (v Variables) Keys() []keys.Shortcut {
	if v.storing {
		return nil
	}
	if v.outdated {
		return keys.Shown(keys.Back)
	}
	return []keys.Shortcut{keys.Enter.As("store"), keys.Back.Shown()}
}

// Update implements screen.Screen.
func (v Variables) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Refresh:
		v.refresh(msg.Snapshot)
	case screen.Resize:
		v.size = msg.Size
	case screen.Typed:
		if !v.storing {
			v.input.Type(msg.Input)
			v.fault = nil
		}
	case secretStored:
		effects = v.advance(msg)
	case keys.Action:
		effects = v.act(msg)
	}
	return v, effects
}

// refresh stops asking if what the dialog says of the server may no longer be true. The dialog stays open, so that the
// rest of a secret which is being typed does not act as keys.
func (v *Variables) refresh(snapshot *workspace.Snapshot) {
	v.snapshot = snapshot
	server, err := snapshot.Find(v.entry.Name)
	if err != nil || !server.Allowed || server.Entry.Fingerprint != v.entry.Fingerprint {
		v.outdated = true
	}
}

func (v *Variables) act(action keys.Action) screen.Effects {
	if action == keys.Back {
		return screen.Send(screen.Close{})
	}
	value := settings.TrimSecret(v.input.Value())
	if !strings.Contains(value, "\n") {
		value = strings.TrimSpace(value)
	}
	// Nobody can mend text that they cannot see, so a value that fails is entered anew.
	v.input.Set("")
	v.fault = settings.CheckSecret(value)
	if v.fault != nil {
		return nil
	}
	v.storing = true
	dialog := *v
	return screen.Run(func() tea.Msg {
		secret, err := dialog.store.SetSecret(dialog.ctx, dialog.names[dialog.at], value)
		return secretStored{secret: secret, err: err}
	})
}

func (v *Variables) advance(stored secretStored) screen.Effects {
	v.storing = false
	v.fault = stored.err
	if stored.err != nil {
		return nil
	}
	v.report = strings.TrimSpace(stored.secret.Report() + " " + stored.secret.Warning())
	if v.at == len(v.names)-1 {
		return screen.Send(screen.Close{}, screen.Say{Text: v.report})
	}
	v.at++
	return nil
}

// View implements screen.Screen.
func (v Variables) View() []ui.Line {
	var page ui.Page
	if v.outdated {
		page.Text(themes.Warn, "The server's entry has changed meanwhile. Press esc, and look at it again.")
		return page.Indented(v.size.Width)
	}
	page.Line(ui.Accent("› "), v.entered())
	page.Gap()
	if v.fault != nil {
		page.Hang(ui.Line{ui.Error("✕ ")}, ui.Error(v.fault.Error()))
		page.Gap()
	}
	for _, use := range v.uses() {
		page.Line(ui.Text(use))
	}
	page.Text(themes.Muted, "It is "+v.snapshot.SecretDestination()+". "+workspace.SealedNotice)
	if v.report != "" {
		page.Gap()
		page.Text(themes.Muted, v.report)
	}
	return page.Indented(v.size.Width)
}

func (v Variables) entered() ui.Span {
	const maxDots = 40
	length := len(v.input.Value())
	switch {
	case v.storing:
		return ui.Faint("storing it…")
	case length == 0:
		return ui.Faint("‹type or paste it; it stays hidden›")
	default:
		return ui.Text(strings.Repeat("•", min(length, maxDots)))
	}
}

// uses says who gets the value. A secret belongs to no one server, so the others that read the name are listed too.
func (v Variables) uses() []string {
	uses := v.usesBy(v.entry)
	for _, server := range v.snapshot.Servers {
		if server.Allowed && server.Name != v.entry.Name {
			uses = append(uses, v.usesBy(server.Entry)...)
		}
	}
	return uses
}

func (v Variables) usesBy(entry config.Entry) []string {
	var uses []string
	for _, reference := range slices.Compact(entry.References()) {
		if reference.Variable == v.names[v.at] {
			uses = append(uses, fmt.Sprintf("%s %s (%s).", entry.Name, v.route(entry, reference), reference.Field))
		}
	}
	return uses
}

func (v Variables) route(entry config.Entry, reference config.Reference) string {
	switch {
	case !entry.Remote():
		return "gets it, and runs on this machine"
	case !reference.ForLogin:
		return "sends it to " + v.host(entry.Masked().URL, entry.URL)
	case entry.OAuth.Issuer != "":
		return "sends it to the login service at " + v.host(entry.OAuth.Issuer, entry.OAuth.Issuer)
	default:
		return "sends it to the login service of " + v.host(entry.Masked().URL, entry.URL)
	}
}

// host names the host of an address, or else shows the address as it may be shown.
func (v Variables) host(shown, address string) string {
	if host := config.HostOf(address, v.snapshot.Policy.Settings.Env); host != "" {
		return host
	}
	return "the address that " + shown + " expands to"
}
