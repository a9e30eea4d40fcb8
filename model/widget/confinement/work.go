package confinement

import (
	"errors"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/sys/confine"
	"patchbay/mcp/config"
	"patchbay/mcp/denial"
	"patchbay/model/screen"
)

// Consent stores the person's choice, and restarts the server. Its methods may block.
type Consent interface {
	Resolve(confine.Grants) (confine.Grants, error)
	AllowConfined(config.Entry, confine.Grants) error
	Confine(name string, grants confine.Grants) error
	Widen(name string, more confine.Grants) error
	Unconfine(name string) error
}

// Services is what the dialog and the notice work with.
type Services struct {
	Consent Consent
	Hub     Hub
	// Check says why this system cannot confine, or returns nil.
	Check func() error
}

// prepared brings the choices for a server.
type prepared struct {
	choices []choice
	// unsupported says why this system cannot confine at all.
	unsupported error
}

// assessed brings a grant that the person has typed.
type assessed struct {
	choice choice
}

// saved reports the outcome of storing the choice.
type saved struct {
	done string
	err  error
}

var errMoved = errors.New("A path has come to lead elsewhere since it was shown, so nothing was granted. " +
	"Press esc, and look again.")

func (m Model) adviser() adviser {
	return adviser{consent: m.services.Consent, home: m.home, entry: m.entry()}
}

func (m Model) prepare() tea.Msg {
	a := m.adviser()
	if m.purpose == mending {
		choices := distinct(a.refused(m.denials))
		// A server can ask for anything, so enter alone grants only the one that heads the list.
		choices[0].ticked = choices[0].isHarmless()
		return prepared{choices: choices}
	}
	var denials []denial.Denial
	if m.server != nil && m.entry().Confinement.On {
		denials = denial.Find(evidenceOf(m.services.Hub, m.server, m.home))
	}
	network := []choice{a.assess(denial.Grant{Kind: denial.Network}, "")}
	return prepared{
		choices:     distinct(a.granted(), a.refused(denials), a.proposed(), network),
		unsupported: m.services.Check(),
	}
}

func (m Model) assessTyped(grant denial.Grant) screen.Effects {
	return screen.Run(func() tea.Msg { return assessed{choice: m.adviser().assess(grant, "added by you")} })
}

// save stores the very grants that were shown, or none.
func (m Model) save() tea.Msg {
	consent := m.services.Consent
	entry := m.entry()
	grants := tickedGrants(m.choices)
	resolved, err := consent.Resolve(grants)
	switch {
	case err != nil:
		return saved{err: err}
	case !resolved.Equal(grants):
		return saved{err: errMoved}
	case m.purpose == approving:
		done := "Allowed for this project, confined: " + entry.Name + "."
		return saved{done: done, err: consent.AllowConfined(entry, grants)}
	case m.purpose == mending:
		return saved{done: "Granted. " + entry.Name + " restarts with it.", err: consent.Widen(entry.Name, grants)}
	default:
		return saved{done: entry.Name + " is confined to those grants.", err: consent.Confine(entry.Name, grants)}
	}
}

func (m Model) lift() tea.Msg {
	name := m.entry().Name
	err := m.services.Consent.Unconfine(name)
	return saved{done: name + " is no longer confined: it has all your access.", err: err}
}
