// Package decisions is the Trust screen: the approvals and denials of every project.
package decisions

import (
	"path/filepath"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/themes"
	"patchbay/trust"
	"patchbay/ui"
	"patchbay/ui/views"
)

// Revoker withdraws decisions. It may block.
type Revoker interface {
	Revoke([]trust.Decision) error
}

// Screen is the dialog.
type Screen struct {
	screen.Browser
	host      screen.Host
	revoker   Revoker
	shorten   func(path string) string
	decisions []trust.Decision
}

// New returns the dialog.
func New(host screen.Host, revoker Revoker, shorten func(path string) string) *Screen {
	return &Screen{host: host, revoker: revoker, shorten: shorten}
}

// Title implements screen.Dialog.
func (s *Screen) Title() string { return "Trust" }

// Refresh implements screen.Screen.
func (s *Screen) Refresh() tea.Cmd {
	decisions := s.host.Snapshot().Policy.Decisions()
	s.decisions = decisions
	s.Load(screen.Items{
		Count: len(decisions),
		Key:   func(i int) string { return decisions[i].Name + decisions[i].ProjectRoot + decisions[i].Verb() },
		Matches: func(i int, query string) bool {
			return screen.Contains(query, decisions[i].Name, decisions[i].ProjectRoot)
		},
		Row: func(i, width int) ui.Line {
			verb := ui.S(themes.OK, "● "+decisions[i].Verb())
			if decisions[i].Denial {
				verb = ui.S(themes.Error, "⊘ "+decisions[i].Verb())
			}
			return slices.Concat(ui.Cell(verb, 14), ui.Cell(ui.Strong(decisions[i].Name), width/4), ui.Line{ui.Muted(s.scope(decisions[i]))})
		},
		Detail: func(i int) *ui.Page { return s.detail(decisions[i]) },
		Empty:  []string{"You have not allowed or denied any project's server.", "When a repository's .mcp.json defines one, patchbay asks before it starts."},
	})
	return nil
}

func (s *Screen) scope(decision trust.Decision) string {
	switch {
	case decision.Denial:
		return "every project"
	case decision.GitCommonDir:
		return s.shorten(filepath.Dir(decision.ProjectRoot)) + " and its worktrees"
	}
	return s.shorten(decision.ProjectRoot)
}

func (s *Screen) detail(decision trust.Decision) *ui.Page {
	page := &ui.Page{}
	page.Line(ui.Strong(decision.Name), ui.Muted("  "+decision.Verb()+" by "+decision.Source))
	page.Field("applies to", ui.Text(s.scope(decision)))
	if !decision.Denial {
		page.Field("fingerprint", ui.Muted(decision.Fingerprint))
	}
	if definition := s.host.Snapshot().Policy.Definition(decision); definition != "" {
		page.Heading("The approved definition")
		page.JSON(definition)
	}
	return page
}

// Keys implements screen.Screen.
func (s *Screen) Keys() []keys.Offer {
	var offers []keys.Offer
	if i, ok := s.Current(); ok && !s.Typing() {
		source := s.decisions[i].Source
		offers = append(offers, keys.If(source == trust.ByPerson, keys.Revoke, "This was set by "+source+", so it cannot be revoked here."))
	}
	return slices.Concat(offers, s.Browser.Keys(), keys.Show(keys.Back), keys.Quiet(keys.Quit, keys.Trust))
}

// Act implements screen.Screen.
func (s *Screen) Act(action keys.Action) tea.Cmd {
	if i, _ := s.Current(); action == keys.Revoke {
		decision := s.decisions[i]
		return screen.Attempt(s.host, "Revoked: "+decision.Name+".", func() error { return s.revoker.Revoke([]trust.Decision{decision}) })
	}
	if !s.Take(action) {
		s.host.Close(s)
	}
	return nil
}

// View implements screen.Screen.
func (s *Screen) View(width, height int) []ui.Line {
	var notes ui.Page
	for _, note := range s.host.Snapshot().Policy.Notes() {
		views.Warning(&notes, note)
	}
	notes.Gap()
	return ui.Stack(width, height, ui.Indent(notes.All(width-3), 2), s.Browser.View, nil)
}
