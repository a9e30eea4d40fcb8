package model

import (
	tea "charm.land/bubbletea/v2"

	"patchbay/internal/workspace"
	"patchbay/model/screen"
	"patchbay/ui"
)

// screenID names a screen for as long as it is open. No id is used twice, so a late message cannot reach a
// dialog that was opened after the one that it was for.
type screenID int

// rootID stands for the root itself, as the sender of a request or the opener of a dialog.
const rootID screenID = 0

// slot holds the present value of a screen, and what that screen was last told.
type slot struct {
	id       screenID
	screen   screen.Screen
	snapshot *workspace.Snapshot
	size     ui.Size
	// view is what the screen last drew, and dimmed is how that looks behind an overlay. Any message to the screen
	// discards both.
	view, dimmed []ui.Line
}

// addressed is the outcome of a command, with the screen that started it.
type addressed struct {
	to  screenID
	msg tea.Msg
}

func (m *Model) newSlot(s screen.Screen) *slot {
	m.lastID++
	return &slot{id: m.lastID, screen: s}
}

// findSlot returns nil for a screen that has closed.
func (m *Model) findSlot(id screenID) *slot {
	if d := m.findDialog(id); d != nil {
		return d.slot
	}
	for _, tab := range m.serverTabs {
		if tab.id == id {
			return tab
		}
	}
	for _, tab := range m.fixedTabs() {
		if tab.id == id {
			return tab
		}
	}
	return nil
}

// send gives a screen a message, and performs the effects that it returns.
func (m *Model) send(to *slot, msg tea.Msg) tea.Cmd {
	next, effects := to.screen.Update(msg)
	to.screen = next
	to.view = nil
	to.dimmed = nil
	return m.perform(to.id, effects)
}

func (m *Model) sendSnapshot(to *slot) tea.Cmd {
	to.snapshot = m.snapshot
	return m.send(to, screen.Refresh{Snapshot: m.snapshot})
}

// perform grants a screen's requests at once, and returns its commands for Bubble Tea to run.
func (m *Model) perform(from screenID, effects screen.Effects) tea.Cmd {
	var cmds []tea.Cmd
	for _, effect := range effects {
		if effect.Request != nil {
			cmds = append(cmds, m.grant(from, effect.Request))
		} else {
			cmds = append(cmds, address(from, effect.Command))
		}
	}
	return tea.Batch(cmds...)
}

// address makes a command's outcome find its way back to a screen.
func address(to screenID, command tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		msg := command()
		if msg == nil {
			return nil
		}
		return addressed{to: to, msg: msg}
	}
}

// route delivers a message that is meant for a screen. A request is granted even if that screen has closed, so that
// the person still learns how its work ended.
func (m *Model) route(to screenID, msg tea.Msg) tea.Cmd {
	if request, ok := msg.(screen.Request); ok {
		return m.grant(to, request)
	}
	receiver := m.findSlot(to)
	if receiver == nil {
		return nil
	}
	return m.send(receiver, msg)
}
