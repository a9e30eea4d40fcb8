package model

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/screen"
)

// typingPause is how long the keys must rest before a dialog that opened unasked takes one.
const typingPause = 400 * time.Millisecond

// layer is one dialog on the stack.
type layer struct {
	screen.Dialog
	// deaf counts the keys ignored, and is zero once the dialog takes keys.
	deaf int
}

// Open implements screen.Host.
func (m *Model) Open(dialog screen.Dialog) tea.Cmd {
	m.dialogs = append(m.dialogs, &layer{Dialog: dialog})
	return nil
}

// Interrupt implements screen.Host.
func (m *Model) Interrupt(dialog screen.Dialog) tea.Cmd {
	m.Open(dialog)
	return m.dialog().deafen()
}

func (l *layer) deafen() tea.Cmd {
	l.deaf++
	count := l.deaf
	return after(typingPause, func() tea.Cmd {
		if l.deaf == count {
			l.deaf = 0
		}
		return nil
	})
}

// Close implements screen.Host.
func (m *Model) Close(dialog screen.Dialog) {
	m.dialogs = slices.DeleteFunc(m.dialogs, func(l *layer) bool { return l.Dialog == dialog })
}

func (m *Model) isOpen(dialog screen.Dialog) bool {
	return slices.ContainsFunc(m.dialogs, func(l *layer) bool { return l.Dialog == dialog })
}

// dialog is the top dialog, or nil.
func (m *Model) dialog() *layer {
	if len(m.dialogs) == 0 {
		return nil
	}
	return m.dialogs[len(m.dialogs)-1]
}

// top is the screen in view.
func (m *Model) top() screen.Screen {
	if dialog := m.dialog(); dialog != nil {
		return dialog.Dialog
	}
	return m.currentTab()
}

// typist is the screen that gets typed text: beneath a deaf dialog, the one that the text was meant for.
func (m *Model) typist() screen.Screen {
	for _, l := range slices.Backward(m.dialogs) {
		if l.deaf == 0 {
			return l.Dialog
		}
	}
	return m.currentTab()
}
