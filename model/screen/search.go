package screen

import (
	"patchbay/model/keys"
	"patchbay/themes"
	"patchbay/ui"
)

// search is the line that opens with "/". Its zero value is closed.
type search struct {
	input  *ui.Input
	typing bool
}

func (s *search) query() string {
	if s.input == nil {
		return ""
	}
	return s.input.Value()
}

func (s *search) keys() []keys.Offer {
	switch {
	case s.typing:
		return []keys.Offer{keys.As(keys.Enter, "done"), keys.As(keys.Back, "clear")}
	case s.query() != "":
		return []keys.Offer{keys.As(keys.Back, "clear search"), {Action: keys.Search, Quiet: true}}
	}
	return keys.Show(keys.Search)
}

// act reports whether the action was the search's.
func (s *search) act(action keys.Action) bool {
	switch {
	case action == keys.Search:
		s.input, s.typing = ui.NewInput(s.query(), "type to search"), true
	case action == keys.Enter && s.typing:
		s.typing = false
	case action == keys.Back && (s.typing || s.query() != ""):
		*s = search{}
	default:
		return false
	}
	return true
}

func (s *search) view(width int, outcome string) []ui.Line {
	if !s.typing && s.query() == "" {
		return nil
	}
	left := append(ui.Line{ui.S(themes.Accent, "/ ")}, s.input.View(width-len(outcome)-5, s.typing)...)
	return []ui.Line{ui.Spread(left, ui.Line{ui.Muted(outcome + " ")}, width)}
}
