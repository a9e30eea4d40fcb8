package manage

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
)

// Saver plans to save the server of the command line.
type Saver interface {
	Mover
	Saving(entry config.Entry, name string, scope config.Scope) workspace.Edit
}

// Save is the form that turns the server of the command line into an entry.
type Save struct {
	saver Saver
	entry config.Entry
	form  widget.Form
	size  ui.Size

	name, scope *widget.Field
}

// NewSave returns the form, with the name that the server has now.
func NewSave(saver Saver, server *workspace.Server) Save {
	s := Save{saver: saver, entry: server.Entry, scope: scopeField()}
	s.name = widget.TextField("Name", server.Name, nameHelp)
	s.name.Input.Set(server.Name)
	s.form = widget.NewForm(s.name, s.scope)
	return s
}

// Title implements screen.Screen.
func (s Save) Title() string { return "Save " + s.entry.Name + " as an entry" }

// Typing implements screen.Screen.
func (s Save) Typing() bool { return true }

// Keys implements screen.Screen.
func (s Save) Keys() []keys.Shortcut {
	return slices.Concat([]keys.Shortcut{keys.Enter.As("preview")}, s.form.Keys(), keys.Shown(keys.Back))
}

// Update implements screen.Screen.
func (s Save) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		s.size = msg.Size
	case screen.EditSaved:
		effects = screen.Send(screen.Close{})
	case offerAnswered:
		effects = screen.Send(msg.confirm)
	case screen.Typed:
		s.form.Type(msg.Input)
	case keys.Action:
		effects = s.act(msg)
	}
	s.form.Fit(s.size)
	return s, effects
}

func (s *Save) act(action keys.Action) screen.Effects {
	switch action {
	case keys.Back:
		return screen.Send(screen.Close{})
	case keys.Enter:
		return s.submit()
	default:
		s.form.Act(action)
		return nil
	}
}

func (s Save) submit() screen.Effects {
	name := strings.TrimSpace(s.name.Value())
	if name == "" {
		name = s.entry.Name
	}
	edit := s.saver.Saving(s.entry, name, config.Scope(s.scope.Value()))
	return adding{mover: s.saver, edit: edit, what: name}.begin()
}

// View implements screen.Screen.
func (s Save) View() []ui.Line { return s.form.View() }
