// Package confinement is the dialog in which a person chooses what a confined server may reach, and the notice of
// what one was refused.
//
// The one dialog has three purposes: to allow a project's servers confined, to change the confinement of a server
// that is allowed already, and to grant what a server was refused.
package confinement

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/internal/settings"
	"patchbay/internal/workspace"
	"patchbay/mcp/config"
	"patchbay/mcp/denial"
	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/model/widget"
	"patchbay/ui"
)

type purpose int

const (
	approving purpose = iota
	changing
	mending
)

type phase int

const (
	unprepared phase = iota
	// working means that a command runs. No key changes a choice meanwhile, so that its outcome is never missed.
	working
	choosing
)

// Allowed tells the screen that opened the dialog which servers the person has allowed in it.
type Allowed struct {
	Names []string
}

// dismissed tells a Notice that the person wants some things to stay refused.
type dismissed struct {
	denials []denial.Denial
}

// Model is the dialog. What it shows does not change while it is open, whatever the server or the files do.
type Model struct {
	services Services
	purpose  purpose
	// entries holds the one in view, and those that wait behind it.
	entries []config.Entry
	// server is nil while approving, and denials is set only while mending.
	server  *workspace.Server
	denials []denial.Denial
	allowed []string

	home  settings.Home
	phase phase
	prepared
	cursor int
	// input is nil unless a grant of inputKind is being typed.
	input     *widget.Input
	inputKind denial.Kind
	pager     ui.Pager
	size      ui.Size
}

// Approve returns the dialog that allows a project's entries confined, one after another.
func Approve(services Services, entries []config.Entry) Model {
	return Model{services: services, purpose: approving, entries: entries}
}

// Change returns the dialog that confines a server, changes its grants or lifts them.
func Change(services Services, server *workspace.Server) Model {
	return Model{services: services, purpose: changing, entries: []config.Entry{server.Entry}, server: server}
}

func mend(services Services, server *workspace.Server, denials []denial.Denial) Model {
	m := Change(services, server)
	m.purpose = mending
	m.denials = denials
	return m
}

func (m Model) entry() config.Entry { return m.entries[0] }

// Title implements screen.Screen.
func (m Model) Title() string {
	name := m.entry().Name
	switch {
	case m.purpose == approving:
		return "Allow " + name + ", confined"
	case m.purpose == mending:
		return "Grant " + name + " what it was refused?"
	case m.entry().Confinement.On:
		return name + " is confined"
	default:
		return "Confine " + name
	}
}

// Typing implements screen.Screen.
func (m Model) Typing() bool { return m.input != nil }

// WheelAction implements screen.Scroller.
func (m Model) WheelAction(wheel screen.Wheel) keys.Action { return wheel.DetailAction() }

// Keys implements screen.Screen.
func (m Model) Keys() []keys.Shortcut {
	if len(m.choices) == 0 {
		return keys.Shown(keys.Back)
	}
	if m.phase != choosing {
		return nil
	}
	if m.Typing() {
		return []keys.Shortcut{keys.Enter.As("add"), keys.Back.As("cancel")}
	}
	tick := keys.Toggle.As("tick")
	if fault := m.choices[m.cursor].fault; fault != nil {
		tick.Obstacle = sentence(fault)
	}
	shortcuts := []keys.Shortcut{m.saveKey(), tick}
	if m.purpose == mending {
		shortcuts = append(shortcuts, keys.Dismiss.Shown())
	} else {
		// The page names these.
		shortcuts = append(shortcuts, keys.Hidden(keys.GrantRead, keys.GrantWrite, keys.GrantHost)...)
	}
	if m.purpose == changing && m.entry().Confinement.On {
		question := "Run " + m.entry().Name + " with all your access to files and the network?"
		shortcuts = append(shortcuts, keys.Unconfine.Shown().Confirmed(question))
	}
	scrolling := keys.Hidden(keys.DetailUp, keys.DetailDown)
	return slices.Concat(shortcuts, keys.Shown(keys.Back), keys.Moves(false), scrolling)
}

func (m Model) saveKey() keys.Shortcut {
	switch {
	case m.unsupported != nil:
		return keys.Enter.Shown().OnlyIf(false, sentence(m.unsupported))
	case m.purpose == approving:
		return keys.Enter.As("allow for this project")
	case m.purpose == mending:
		isAnyTicked := !tickedGrants(m.choices).IsZero()
		return keys.Enter.As("grant and restart").OnlyIf(isAnyTicked, "Nothing is ticked. Press space to tick a grant.")
	default:
		return keys.Enter.As("save and restart")
	}
}

// Update implements screen.Screen.
func (m Model) Update(msg tea.Msg) (screen.Screen, screen.Effects) {
	var effects screen.Effects
	before := m.cursor
	switch msg := msg.(type) {
	case screen.Resize:
		m.size = msg.Size
	case screen.Refresh:
		m.home = msg.Snapshot.Sources.Home
	case screen.Typed:
		m.input.Type(msg.Input)
	case prepared:
		effects = m.takePrepared(msg)
	case assessed:
		effects = m.takeAssessed(msg.choice)
	case saved:
		effects = m.takeSaved(msg)
	case keys.Action:
		effects = m.act(msg)
	}
	if m.phase == unprepared {
		m.phase = working
		effects = effects.And(screen.Run(m.prepare))
	}
	m.fit(m.cursor != before)
	return m, effects
}

// takePrepared leaves the dialog open on a system that cannot confine only if there is a confinement to lift.
func (m *Model) takePrepared(msg prepared) screen.Effects {
	canLift := m.purpose == changing && m.entry().Confinement.On
	if msg.unsupported != nil && !canLift {
		return m.close().And(screen.Send(screen.Fail{Err: cannotConfine(msg.unsupported)}))
	}
	m.prepared = msg
	m.phase = choosing
	return nil
}

// takeAssessed ticks what the person has typed, unless it has a hazard that they have yet to read.
func (m *Model) takeAssessed(typed choice) screen.Effects {
	m.phase = choosing
	if typed.fault != nil {
		return screen.Send(screen.Fail{Err: typed.fault})
	}
	m.input = nil
	m.choices = distinct(m.choices, []choice{typed})
	m.cursor = indexOf(m.choices, typed.grant)
	current := &m.choices[m.cursor]
	current.ticked = current.ticked || typed.isHarmless()
	if !current.ticked {
		return screen.Send(screen.Say{Text: "Read the warning, and press space if you still want it."})
	}
	return nil
}

func (m *Model) takeSaved(msg saved) screen.Effects {
	if msg.err != nil {
		m.phase = choosing
		return screen.Send(screen.Fail{Err: msg.err})
	}
	said := screen.Send(screen.Say{Text: msg.done})
	m.allowed = append(slices.Clip(m.allowed), m.entry().Name)
	if len(m.entries) == 1 {
		return m.close().And(said)
	}
	m.entries = m.entries[1:]
	m.phase = unprepared
	m.prepared = prepared{}
	m.cursor = 0
	m.pager.ScrollTo(0)
	return said.And(screen.Send(screen.AwaitPause{}))
}

func (m Model) close() screen.Effects {
	if m.purpose == approving {
		return screen.Send(screen.Close{Result: Allowed{Names: m.allowed}})
	}
	return screen.Send(screen.Close{})
}

func (m *Model) act(action keys.Action) screen.Effects {
	if m.Typing() {
		return m.actInInput(action)
	}
	switch action {
	case keys.Back:
		return m.close()
	case keys.Dismiss:
		return screen.Send(screen.Close{Result: dismissed{denials: m.denials}})
	case keys.Enter:
		m.phase = working
		return screen.Run(m.save)
	case keys.Unconfine:
		m.phase = working
		return screen.Run(m.lift)
	case keys.Toggle:
		m.choices = slices.Clone(m.choices)
		m.choices[m.cursor].ticked = !m.choices[m.cursor].ticked
	case keys.GrantRead:
		m.startInput(denial.Read, "a file or a folder")
	case keys.GrantWrite:
		m.startInput(denial.Write, "a file or a folder")
	case keys.GrantHost:
		m.startInput(denial.Host, "example.com, *.example.com or example.com:8443")
	default:
		m.move(action)
	}
	return nil
}

func (m *Model) move(action keys.Action) {
	switch action {
	case keys.Up:
		m.cursor = max(m.cursor-1, 0)
	case keys.Down:
		m.cursor = min(m.cursor+1, len(m.choices)-1)
	case keys.DetailUp:
		m.pager.Move(ui.Up)
	case keys.DetailDown:
		m.pager.Move(ui.Down)
	default:
		m.pager.Move(action.Move())
	}
}

func (m *Model) startInput(kind denial.Kind, placeholder string) {
	m.input = widget.NewInput("", placeholder)
	m.inputKind = kind
}

func (m *Model) actInInput(action keys.Action) screen.Effects {
	if action == keys.Back {
		m.input = nil
		return nil
	}
	m.phase = working
	return m.assessTyped(denial.Grant{Kind: m.inputKind, Target: m.input.Value()})
}
