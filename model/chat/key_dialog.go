package chat

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/settings"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/themes"
	"patchbay/ui"
)

// keyWanted says which key is missing, and for what.
type keyWanted struct {
	provider, variable string
	// model is the one that the person has named. If it is "", they choose one afterwards.
	model string
	// stored says where the key went, once it is stored.
	stored string
}

// keyEntered is the result of a keyDialog.
type keyEntered struct {
	wanted keyWanted
	key    string
}

// keyDialog takes a provider's key without showing it.
type keyDialog struct {
	wanted keyWanted
	// input is never drawn.
	input *widget.Input
	fault error
	size  ui.Size
}

// Title implements screen.Screen.
func (d keyDialog) Title() string { return "The key for " + d.wanted.provider }

// Typing implements screen.Screen.
func (d keyDialog) Typing() bool { return true }

// Keys implements screen.Screen.
func (d keyDialog) Keys() []keys.Shortcut {
	return []keys.Shortcut{keys.Enter.As("save"), keys.Back.Shown()}
}

// Update implements screen.Screen.
func (d keyDialog) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	switch msg := msg.(type) {
	case screen.Resize:
		d.size = msg.Size
	case screen.Typed:
		d.input.Type(msg.Input)
		d.fault = nil
	case keys.Action:
		if msg == keys.Back {
			return d, screen.Send(screen.Close{})
		}
		return d.submit()
	}
	return d, nil
}

func (d keyDialog) submit() (screen.Screen, screen.Effects) {
	key := strings.TrimSpace(d.input.Value())
	d.fault = settings.CheckKey(key)
	// Nobody can mend text that they cannot see, so a bad key is entered anew.
	d.input.Set("")
	if d.fault != nil {
		return d, nil
	}
	return d, screen.Send(screen.Close{Result: keyEntered{wanted: d.wanted, key: key}})
}

// View implements screen.Screen.
func (d keyDialog) View() []ui.Line {
	const maxDots = 40
	entered := ui.Faint("‹type or paste it; it stays hidden›")
	if length := len(d.input.Value()); length > 0 {
		entered = ui.Text(strings.Repeat("•", min(length, maxDots)))
	}
	var page ui.Page
	page.Line(ui.Accent("› "), entered)
	page.Gap()
	if d.fault != nil {
		page.Hang(ui.Line{ui.Error("✕ ")}, ui.Error(d.fault.Error()))
		page.Gap()
	}
	page.Text(themes.Muted, "It is stored as the secret "+d.wanted.variable+": sealed under your keyring, "+
		"where dcode cannot read it, or with no keyring in ~/.deepagents/.env.")
	return page.Indented(d.size.Width)
}
