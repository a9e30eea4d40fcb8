package screen

import (
	tea "charm.land/bubbletea/v2"

	"patchbay/model/keys"
	"patchbay/ui"
)

// Reader scrolls and searches a document.
type Reader struct {
	Base
	Document ui.Document
	Pager    ui.Pager
	search   search
	missing  bool
}

// Keys implements Screen.
func (r *Reader) Keys() []keys.Offer {
	offers := append(r.search.keys(), keys.Moves(r.Typing())...)
	if !r.Typing() && r.search.query() != "" {
		offers = append(offers, keys.Offer{Action: keys.NextMatch}, keys.Offer{Action: keys.PreviousMatch, Quiet: true})
	}
	return offers
}

// Take acts, and reports whether the action was the reader's.
func (r *Reader) Take(action keys.Action) bool {
	switch searching := r.Typing(); {
	case action.Move() != 0:
		r.Pager.Move(action.Move(), r.Document)
	case r.search.act(action):
		r.Pager.Query, r.missing = r.search.query(), false
		if searching && r.Pager.Query != "" {
			r.missing = !r.Pager.Find(r.Document, false)
		}
	case action == keys.NextMatch || action == keys.PreviousMatch:
		r.missing = !r.Pager.Find(r.Document, action == keys.PreviousMatch)
	default:
		return false
	}
	return true
}

// Act implements Screen.
func (r *Reader) Act(action keys.Action) tea.Cmd {
	r.Take(action)
	return nil
}

// Typing implements Screen.
func (r *Reader) Typing() bool { return r.search.typing }

// Type highlights what is in view. The rest of a long text is searched on enter.
func (r *Reader) Type(msg tea.Msg) tea.Cmd {
	r.search.input.Update(msg)
	r.Pager.Query, r.missing = r.search.query(), false
	return nil
}

// View implements Screen.
func (r *Reader) View(width, height int) []ui.Line {
	outcome := ""
	if r.missing {
		outcome = "no match"
	}
	return ui.Stack(width, height, nil, func(width, height int) []ui.Line {
		return ui.Indent(r.Pager.View(width-2, height, r.Document), 2)
	}, r.search.view(width, outcome))
}

// Note is a dialog that shows a document.
type Note struct {
	Reader
	host  Host
	title string
}

// NewNote returns one.
func NewNote(host Host, title string, document ui.Document) *Note {
	return &Note{Reader{Document: document}, host, title}
}

// Title implements Dialog.
func (n *Note) Title() string { return n.title }

// Keys implements Screen.
func (n *Note) Keys() []keys.Offer {
	return append(n.Reader.Keys(), keys.Offer{Action: keys.Back}, keys.Offer{Action: keys.Quit, Quiet: true}, keys.Offer{Action: keys.Help, Quiet: true})
}

// Act implements Screen.
func (n *Note) Act(action keys.Action) tea.Cmd {
	if !n.Take(action) {
		n.host.Close(n)
	}
	return nil
}
