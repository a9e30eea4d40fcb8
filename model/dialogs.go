package model

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/screen"
)

// dialog is one screen on the stack above the tabs.
type dialog struct {
	*slot
	opener screenID
	// interrupts means that it opened without the person asking for it.
	interrupts bool
	guard      guard
	// tallest is the most rows that it has had as an overlay, with its frame.
	tallest int
}

// open shows a dialog that the person asked for. It goes beneath those that still wait for the typing to end.
func (m *Model) open(opener screenID, s screen.Screen) screenID {
	opened := &dialog{slot: m.newSlot(s), opener: opener}
	m.dialogs = slices.Insert(m.dialogs, m.firstGuarded(), opened)
	return opened.id
}

// interrupt shows a dialog that the person did not ask for, and returns the command that times its guard.
func (m *Model) interrupt(opener screenID, s screen.Screen) (screenID, tea.Cmd) {
	opened := &dialog{slot: m.newSlot(s), opener: opener, interrupts: true, guard: guard{up: true}}
	m.dialogs = append(m.dialogs, opened)
	m.dropConfirmation()
	return opened.id, m.restartPauses()
}

// close removes a dialog, and gives its result to the screen that opened it.
func (m *Model) close(id screenID, result tea.Msg) tea.Cmd {
	closing := m.findDialog(id)
	if closing == nil {
		return nil
	}
	m.dialogs = slices.DeleteFunc(m.dialogs, func(d *dialog) bool { return d == closing })
	if result == nil {
		return nil
	}
	return m.route(closing.opener, result)
}

func (m *Model) withdraw(opener screenID) {
	m.dialogs = slices.DeleteFunc(m.dialogs, func(d *dialog) bool { return d.opener == opener && d.interrupts })
}

// findDialog returns nil for a dialog that has closed.
func (m *Model) findDialog(id screenID) *dialog {
	for _, d := range m.dialogs {
		if d.id == id {
			return d
		}
	}
	return nil
}

// dialogInView returns the top dialog that is not held back, or nil.
func (m *Model) dialogInView() *dialog {
	shown := m.dialogs
	if m.heldDialog() != nil {
		shown = m.dialogs[:m.firstGuarded()]
	}
	if len(shown) == 0 {
		return nil
	}
	return shown[len(shown)-1]
}

// inView returns the screen that is drawn in front.
func (m *Model) inView() *slot {
	if d := m.dialogInView(); d != nil {
		return d.slot
	}
	return m.tab
}
