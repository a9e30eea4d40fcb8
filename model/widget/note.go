package widget

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/ui"
)

// Note is a dialog that shows a document.
type Note struct {
	title     string
	reader    Reader
	size      ui.Size
	placement screen.Placement
}

// NewNote returns a dialog that shows a document under a title.
func NewNote(title string, document ui.Document) Note {
	note := Note{title: title}
	note.reader.Pager.Show(document)
	return note
}

// Placed returns the note with another placement than screen.Small.
func (n Note) Placed(placement screen.Placement) Note {
	n.placement = placement
	return n
}

// Title implements screen.Screen.
func (n Note) Title() string { return n.title }

// Placement implements screen.Placer.
func (n Note) Placement() screen.Placement { return n.placement }

// Typing implements screen.Screen.
func (n Note) Typing() bool { return n.reader.Typing() }

// Keys implements screen.Screen.
func (n Note) Keys() []keys.Shortcut {
	return slices.Concat(n.reader.Keys(), keys.Shown(keys.Back), keys.Hidden(keys.Quit, keys.Help))
}

// Update implements screen.Screen.
func (n Note) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	switch msg := msg.(type) {
	case screen.Resize:
		n.size = msg.Size
	case screen.Typed:
		n.reader.Type(msg.Input)
	case keys.Action:
		taken := n.reader.Act(msg)
		if !taken {
			return n, screen.Send(screen.Close{})
		}
	}
	n.reader.Fit(n.size)
	return n, nil
}

// View implements screen.Screen.
func (n Note) View() []ui.Line { return n.reader.View() }
