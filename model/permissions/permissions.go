// Package permissions is the Trust dialog: the approvals and denials of every project.
package permissions

import (
	"fmt"
	"path/filepath"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/themes"
	"patchbay/trust"
	"patchbay/ui"
	"patchbay/ui/views"
)

const minVerbWidth = 14

// Revoker withdraws permissions. It may block.
type Revoker interface {
	Revoke([]trust.Permission) error
}

// Model is the dialog.
type Model struct {
	revoker Revoker
	items   items
	notes   []string
	browser widget.Browser
	size    ui.Size
}

// New returns the dialog. It fills at its first Refresh.
func New(revoker Revoker) Model { return Model{revoker: revoker} }

// Title implements screen.Screen.
func (m Model) Title() string { return "Trust" }

// Placement implements screen.Placer.
func (m Model) Placement() screen.Placement {
	if m.items.Len() == 0 {
		return screen.Small
	}
	return screen.Large
}

// Typing implements screen.Screen.
func (m Model) Typing() bool { return m.browser.Typing() }

// Keys implements screen.Screen.
func (m Model) Keys() []keys.Shortcut {
	var revoke []keys.Shortcut
	if i, ok := m.browser.Current(); ok && !m.Typing() {
		source := m.items.permissions[i].Source
		obstacle := fmt.Sprintf("This was set by %s, so it cannot be revoked here.", source)
		revoke = append(revoke, keys.Revoke.Shown().OnlyIf(source == trust.ByPerson, obstacle))
	}
	return slices.Concat(revoke, m.browser.Keys(), keys.Shown(keys.Back), keys.Hidden(keys.Quit, keys.Trust))
}

// WheelAction implements screen.Scroller.
func (m Model) WheelAction(wheel screen.Wheel) keys.Action {
	wheel.Y -= len(m.header())
	return m.browser.WheelAction(wheel)
}

// Update implements screen.Screen.
func (m Model) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		m.size = msg.Size
	case screen.Refresh:
		m.refresh(msg.Snapshot)
	case screen.Typed:
		m.browser.Type(msg.Input)
	case keys.Action:
		effects = m.act(msg)
	}
	m.browser.Fit(m.size.Shorter(len(m.header())))
	return m, effects
}

func (m *Model) refresh(snapshot *workspace.Snapshot) {
	m.notes = snapshot.Policy.Notes()
	m.items = items{snapshot: snapshot, permissions: snapshot.Policy.Permissions(), verbWidth: minVerbWidth}
	for _, permission := range m.items.permissions {
		m.items.verbWidth = max(m.items.verbWidth, len(permission.Verb())+ui.Margin)
	}
	m.browser.Load(m.items,
		"You have not allowed or denied any project's server.",
		"When a repository's .mcp.json defines one, patchbay asks before it starts.")
}

func (m *Model) act(action keys.Action) screen.Effects {
	if action == keys.Revoke {
		i, _ := m.browser.Current()
		return m.revoke(m.items.permissions[i])
	}
	taken := m.browser.Act(action)
	if !taken {
		return screen.Send(screen.Close{})
	}
	return nil
}

func (m Model) revoke(permission trust.Permission) screen.Effects {
	done := "Revoked: " + permission.Name + "."
	return screen.Attempt(done, func() error { return m.revoker.Revoke([]trust.Permission{permission}) })
}

// View implements screen.Screen.
func (m Model) View() []ui.Line { return append(m.header(), m.browser.View()...) }

func (m Model) header() []ui.Line {
	var page ui.Page
	for _, note := range m.notes {
		views.Warning(&page, note)
	}
	page.Gap()
	return page.Indented(m.size.Width)
}

// items implements widget.Items.
type items struct {
	snapshot    *workspace.Snapshot
	permissions []trust.Permission
	verbWidth   int
}

func (p items) Len() int { return len(p.permissions) }

func (p items) Key(i int) string {
	return p.permissions[i].Name + p.permissions[i].ProjectRoot + p.permissions[i].Verb()
}

func (p items) Matches(i int, query string) bool {
	return widget.Contains(query, p.permissions[i].Name, p.permissions[i].ProjectRoot)
}

func (p items) Row(i, width int) ui.Line {
	permission := p.permissions[i]
	verb := ui.S(themes.OK, "● "+permission.Verb())
	if permission.Denial {
		verb = ui.Error("⊘ " + permission.Verb())
	}
	return slices.Concat(
		ui.Cell(verb, p.verbWidth),
		ui.Cell(ui.Strong(permission.Name), width/4),
		ui.Line{ui.Muted(p.scope(permission))},
	)
}

func (p items) Detail(i int) *ui.Page {
	permission := p.permissions[i]
	page := &ui.Page{}
	page.Line(ui.Strong(permission.Name), ui.Muted(fmt.Sprintf("  %s by %s", permission.Verb(), permission.Source)))
	page.Field("applies to", ui.Text(p.scope(permission)))
	if !permission.Denial {
		page.Field("fingerprint", ui.Muted(permission.Fingerprint))
	}
	if permission.Grants != nil {
		page.Field("confined", views.Grants(*permission.Grants, p.snapshot.Sources.Home)...)
	}
	if definition := p.snapshot.Policy.Definition(permission); definition != "" {
		page.Heading("The approved definition")
		page.JSON(definition)
	}
	return page
}

func (p items) scope(permission trust.Permission) string {
	switch {
	case permission.Denial:
		return "every project"
	case permission.GitCommonDir:
		return p.snapshot.Sources.Shorten(filepath.Dir(permission.ProjectRoot)) + " and its worktrees"
	default:
		return p.snapshot.Sources.Shorten(permission.ProjectRoot)
	}
}
