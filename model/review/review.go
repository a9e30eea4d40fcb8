// Package review is the prompt in which a person judges a project's servers.
package review

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget/confinement"
	"patchbay/trust"
	"patchbay/ui"
)

// Consent records the person's choice. Its methods may block.
type Consent interface {
	AllowOnce([]config.Entry) error
	Allow([]config.Entry) error
	Deny(names []string) error
}

// button is one of the choices at the bottom of the prompt.
type button struct {
	action keys.Action
	label  string
}

func buttons() []button {
	return []button{
		{action: keys.AllowOnce, label: "o Allow once"},
		{action: keys.AllowProject, label: "p Allow for this project — until changed"},
		{action: keys.AllowConfined, label: "c Allow, confined"},
		{action: keys.Deny, label: "d Deny forever"},
		{action: keys.NotNow, label: "n Not now"},
	}
}

// candidate is a server that waits for the person's choice.
type candidate struct {
	trust.Review
	ticked bool
	// start is the item of the page at which its review begins.
	start int
}

// Model lists the waiting servers in one scrolling page, each in full. What the person allows is the very definition
// that was shown, whatever happens to the files meanwhile.
type Model struct {
	consent    Consent
	confining  confinement.Services
	sources    config.Sources
	candidates []candidate
	list       ui.List
	pager      ui.Pager
	button     int
	size       ui.Size
}

// New returns the prompt for reviews.
func New(consent Consent, confining confinement.Services, sources config.Sources, reviews []trust.Review) Model {
	m := Model{consent: consent, confining: confining, sources: sources}
	var candidates []candidate
	for _, review := range reviews {
		candidates = append(candidates, candidate{Review: review, ticked: true})
	}
	m.show(candidates)
	return m
}

// show starts afresh with other candidates. The last button is the harmless one, so enter alone allows nothing.
func (m *Model) show(candidates []candidate) {
	m.candidates = candidates
	m.button = len(buttons()) - 1
	m.list.SetCount(len(candidates))
	m.list.Select(0)
	m.layOutPage()
}

// Title implements screen.Screen.
func (m Model) Title() string {
	return "This project wants to use " + ui.Count(len(m.candidates), "MCP server")
}

// Typing implements screen.Screen.
func (m Model) Typing() bool { return false }

// WheelAction implements screen.Scroller.
func (m Model) WheelAction(wheel screen.Wheel) keys.Action { return wheel.DetailAction() }

// Keys implements screen.Screen.
func (m Model) Keys() []keys.Shortcut {
	var shortcuts []keys.Shortcut
	for _, button := range buttons() {
		shortcut := button.action.Hidden()
		shortcut.Obstacle = m.obstacle(button.action)
		if button.action == keys.AllowProject {
			shortcut = shortcut.Confirmed("Allow for this project from now on, without asking?")
		}
		shortcuts = append(shortcuts, shortcut)
	}
	isAlone := len(m.candidates) == 1
	shortcuts = append(shortcuts,
		keys.Shortcut{Action: keys.Enter, Obstacle: m.obstacle(buttons()[m.button].action)},
		keys.Right.As("next choice"),
		keys.Toggle.As("tick").HiddenIf(isAlone),
		keys.Down.As("next server").HiddenIf(isAlone),
		keys.PageDown.As("read on").HiddenIf(!m.pager.HasMore()),
		keys.Back.As("not now"),
	)
	return slices.Concat(shortcuts, keys.Moves(false), keys.Hidden(keys.Left, keys.DetailUp, keys.DetailDown))
}

func (m Model) ticked() []candidate {
	return slices.DeleteFunc(slices.Clone(m.candidates), func(c candidate) bool { return !c.ticked })
}

// obstacle says why a choice cannot be made for the ticked servers, or returns "".
func (m Model) obstacle(choice keys.Action) string {
	if choice == keys.NotNow {
		return ""
	}
	ticked := m.ticked()
	if len(ticked) == 0 {
		return "No server is ticked. Press space to tick one."
	}
	for _, c := range ticked {
		if choice != keys.Deny && c.Obstacle != "" {
			return fmt.Sprintf("You cannot allow %s: %s.", c.Entry.Name, c.Obstacle)
		}
	}
	if choice == keys.AllowConfined && len(m.confinable()) == 0 {
		return fmt.Sprintf("It cannot be confined: %v.", ticked[0].Entry.CheckConfinable())
	}
	return ""
}

// confinable lists the ticked entries that can be confined. The others go on waiting.
func (m Model) confinable() []config.Entry {
	var entries []config.Entry
	for _, c := range m.ticked() {
		if c.Entry.CheckConfinable() == nil {
			entries = append(entries, c.Entry)
		}
	}
	return entries
}

// Update implements screen.Screen.
func (m Model) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	switch msg := msg.(type) {
	case screen.Resize:
		m.size = msg.Size
	case screen.Refresh:
		m.dropSettled(msg.Snapshot)
	case confinement.Allowed:
		m.drop(func(c candidate) bool { return slices.Contains(msg.Names, c.Entry.Name) })
	case keys.Action:
		effects = m.act(msg)
	}
	if len(m.candidates) == 0 {
		return m, screen.Send(screen.Close{}).And(effects)
	}
	m.fit()
	return m, effects
}

// dropSettled drops the servers that no longer wait. One whose entry has changed stays as it was shown.
func (m *Model) dropSettled(snapshot *workspace.Snapshot) {
	m.drop(func(c candidate) bool {
		server, err := snapshot.Find(c.Entry.Name)
		return err != nil || server.Review == nil
	})
}

func (m *Model) drop(isSettled func(candidate) bool) {
	waiting := slices.DeleteFunc(slices.Clone(m.candidates), isSettled)
	if len(waiting) < len(m.candidates) {
		m.show(waiting)
	}
}

func (m *Model) act(action keys.Action) screen.Effects {
	switch action {
	case keys.Left:
		m.button = max(m.button-1, 0)
	case keys.Right:
		m.button = (m.button + 1) % len(buttons())
	case keys.Toggle:
		m.candidates = slices.Clone(m.candidates)
		current := &m.candidates[m.list.Cursor()]
		current.ticked = !current.ticked
	case keys.DetailUp:
		m.pager.Move(ui.Up)
	case keys.DetailDown:
		m.pager.Move(ui.Down)
	case keys.Enter:
		return m.choose(buttons()[m.button].action)
	case keys.AllowOnce, keys.AllowProject, keys.AllowConfined, keys.Deny, keys.NotNow:
		return m.choose(action)
	default:
		m.move(action.Move())
	}
	return nil
}

// move goes from server to server with up and down if there are several. Any other move scrolls the page.
func (m *Model) move(move ui.Move) {
	isStep := move == ui.Up || move == ui.Down
	if !isStep || len(m.candidates) == 1 {
		m.pager.Move(move)
		return
	}
	m.list.Move(move)
	m.pager.ScrollTo(m.candidates[m.list.Cursor()].start)
}

// choose applies a choice to the ticked servers, and goes on to the others.
func (m *Model) choose(choice keys.Action) screen.Effects {
	if choice == keys.AllowConfined {
		return screen.Send(screen.Open{Dialog: confinement.Approve(m.confining, m.confinable())})
	}
	var entries []config.Entry
	var others []candidate
	for _, c := range m.candidates {
		if c.ticked {
			entries = append(entries, c.Entry)
		} else {
			others = append(others, candidate{Review: c.Review, ticked: true})
		}
	}
	if len(entries) == 0 {
		// Only "not now" can be chosen with nothing ticked, and then it is meant for all.
		others = nil
	}
	m.show(others)
	return record(m.consent, choice, entries)
}

func record(consent Consent, choice keys.Action, entries []config.Entry) screen.Effects {
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	list := strings.Join(names, ", ")
	switch choice {
	case keys.AllowOnce:
		return screen.Attempt("Allowed for this run: "+list+".", func() error { return consent.AllowOnce(entries) })
	case keys.AllowProject:
		done := "Allowed for this project, until changed: " + list + "."
		return screen.Attempt(done, func() error { return consent.Allow(entries) })
	case keys.Deny:
		done := "Denied in every project: " + list + ". Press t to undo that."
		return screen.Attempt(done, func() error { return consent.Deny(names) })
	default:
		return nil
	}
}
