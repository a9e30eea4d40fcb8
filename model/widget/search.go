package widget

import (
	"slices"
	"strings"

	"patchbay/model/keys"
	"patchbay/ui"
)

// Contains reports whether any of texts holds query, in any letter case.
func Contains(query string, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return ui.IndexFold(text, query) >= 0 })
}

// search is the line that opens with "/". Its zero value is closed.
type search struct {
	input  *Input
	typing bool
}

func (s search) query() string {
	if s.input == nil {
		return ""
	}
	return s.input.Value()
}

func (s search) isOpen() bool { return s.typing || s.query() != "" }

func (s search) keys() []keys.Shortcut {
	switch {
	case s.typing:
		return []keys.Shortcut{keys.Enter.As("done"), keys.Back.As("clear")}
	case s.isOpen():
		return []keys.Shortcut{keys.Back.As("clear search"), keys.Search.Hidden()}
	default:
		return keys.Shown(keys.Search)
	}
}

// act reports whether the action was one of the search's.
func (s *search) act(action keys.Action) bool {
	switch {
	case action == keys.Search:
		s.input = NewInput(s.query(), "type to search")
		s.typing = true
	case action == keys.Enter && s.typing:
		s.typing = false
	case action == keys.Back && s.isOpen():
		*s = search{}
	default:
		return false
	}
	return true
}

// searchInputWidth leaves room for the prompt on the left and the outcome on the right.
func searchInputWidth(width int, outcome string) int { return width - len(outcome) - 5 }

// fit lays out the search at the bottom of a size, and returns the room that remains above it.
func (s search) fit(size ui.Size, outcome string) ui.Size {
	if !s.isOpen() {
		return size
	}
	s.input.Fit(searchInputWidth(size.Width, outcome))
	return size.Shorter(1)
}

func (s search) view(width int, outcome string) []ui.Line {
	if !s.isOpen() {
		return nil
	}
	text := s.input.BlurredView(searchInputWidth(width, outcome))
	if s.typing {
		text = s.input.View()
	}
	left := append(ui.Line{ui.Accent("/ ")}, text...)
	return []ui.Line{ui.Spread(left, ui.Line{ui.Muted(outcome + " ")}, width)}
}

// narrows reports whether a query can match only what an earlier one did. A new word may change what the first means.
func narrows(before, after string) bool {
	added, grew := strings.CutPrefix(after, before)
	return grew && !strings.Contains(added, " ")
}
