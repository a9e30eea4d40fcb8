package model

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/keys"
	"patchbay/model/screen"
	"patchbay/ui"
)

// confirmation is an action that waits for a second key.
type confirmation struct {
	screen screenID
	action keys.Action
	// key is the one that asked for the action.
	key tea.KeyPressMsg
}

// shortcuts lists the keys that work now: those of the screen in view, and those of the root.
func (m *Model) shortcuts() (own, root []keys.Shortcut) {
	root = keys.Hidden(keys.Interrupt, keys.Suspend)
	// Keys that are typed before the window's size is known are meant for the first frame.
	if m.size != (ui.Size{}) && !m.fitsWindow() {
		// No key may approve or change what the person cannot see.
		return nil, root
	}
	d := m.dialogInView()
	if d != nil && d.guard.up {
		return nil, root
	}
	root = append(root, keys.Reveal.Hidden())
	root = append(root, m.gallery.Keys()...)
	if m.heldDialog() != nil {
		root = append(root, keys.ShowWaiting.Hidden())
	}
	if d == nil {
		root = slices.Concat(m.serverKeys(), m.globalKeys(), root)
	}
	return m.inView().screen.Keys(), root
}

// press gives a key to the screen in view, or else to the root, or else to the input that has the focus.
func (m *Model) press(key tea.KeyPressMsg) tea.Cmd {
	m.message = ui.Span{}
	if _, interrupts := m.keys.Match(key, keys.Hidden(keys.Interrupt), false); interrupts {
		return m.stopOrQuit()
	}
	if m.confirming != nil {
		return m.answerConfirmation(key)
	}
	own, root := m.shortcuts()
	typing := m.focused().screen.Typing()
	var cmd tea.Cmd
	if shortcut, found := m.keys.Match(key, own, typing); found {
		cmd = m.actOnScreen(shortcut, key)
	} else if shortcut, found := m.keys.Match(key, root, typing); found {
		cmd = m.actOnRoot(shortcut)
	} else if m.isForInput(key) {
		return m.typeText(key)
	}
	return tea.Batch(cmd, m.restartPauses())
}

// stopOrQuit quits only once the chat has nothing that would be lost.
func (m *Model) stopOrQuit() tea.Cmd {
	if chat, ok := m.chat.screen.(screen.Stopper); ok && chat.HasWorkToStop() {
		m.confirming = nil
		return m.send(m.chat, keys.Interrupt)
	}
	// A run that waits for an approval looks as if it were still under way, so the key is meant for it.
	if d := m.dialogInView(); d != nil && d.opener == m.chat.id {
		m.confirming = nil
		m.say("Closed the chat's dialog. ctrl+c again quits.")
		return m.close(d.id, nil)
	}
	return tea.Quit
}

// isForInput keeps all but text and backspace from an input that a guarded dialog covers.
func (m *Model) isForInput(key tea.KeyPressMsg) bool {
	isCovered := m.focused() != m.inView()
	return !isCovered || key.Text != "" || key.Code == tea.KeyBackspace
}

func (m *Model) actOnScreen(shortcut keys.Shortcut, key tea.KeyPressMsg) tea.Cmd {
	switch {
	case shortcut.Obstacle != "":
		m.message = ui.Warn(shortcut.Obstacle)
		return nil
	case shortcut.Confirmation != "":
		m.message = ui.Warn(shortcut.Confirmation)
		m.confirming = &confirmation{screen: m.inView().id, action: shortcut.Action, key: key}
		return nil
	default:
		return m.send(m.inView(), shortcut.Action)
	}
}

func (m *Model) actOnRoot(shortcut keys.Shortcut) tea.Cmd {
	if shortcut.Obstacle != "" {
		m.message = ui.Warn(shortcut.Obstacle)
		return nil
	}
	return m.act(shortcut.Action)
}

// answerConfirmation takes the second key. If that is text, both keys were the start of a word, and go to the draft.
func (m *Model) answerConfirmation(key tea.KeyPressMsg) tea.Cmd {
	pending := *m.confirming
	m.confirming = nil
	if key.Text != "" {
		first := m.typeText(pending.key)
		second := m.typeText(key)
		return tea.Batch(first, second)
	}
	if key.Code == tea.KeyEnter && m.inView().id == pending.screen && m.canAct(pending.action) {
		return m.send(m.inView(), pending.action)
	}
	return nil
}

func (m *Model) dropConfirmation() {
	if m.confirming != nil {
		m.confirming = nil
		m.message = ui.Span{}
	}
}

// canAct reports whether the screen in view takes an action now.
func (m *Model) canAct(action keys.Action) bool {
	own, _ := m.shortcuts()
	return slices.ContainsFunc(own, func(s keys.Shortcut) bool { return s.Action == action && s.Obstacle == "" })
}

// typeText gives a key or a paste to the input that has the focus. It never acts as a shortcut.
func (m *Model) typeText(input tea.Msg) tea.Cmd {
	m.dropConfirmation()
	if key, isKey := input.(tea.KeyPressMsg); !isKey || key.Text != "" {
		m.yieldToTyping()
	}
	var typed tea.Cmd
	if focused := m.focused(); focused.screen.Typing() {
		typed = m.send(focused, screen.Typed{Input: input})
	}
	return tea.Batch(typed, m.restartPauses())
}

func (m *Model) turnWheel(mouse tea.Mouse) tea.Cmd {
	if mouse.Button != tea.MouseWheelUp && mouse.Button != tea.MouseWheelDown {
		return nil
	}
	column, row := m.viewCorner()
	wheel := screen.Wheel{X: mouse.X - column, Y: mouse.Y - row, Up: mouse.Button == tea.MouseWheelUp}
	action := screen.WheelAction(m.inView().screen, wheel)
	if !m.canAct(action) {
		return nil
	}
	return m.send(m.inView(), action)
}

func (m *Model) click(mouse tea.Mouse) tea.Cmd {
	if mouse.Button != tea.MouseLeft || mouse.Y != tabRow || m.dialogInView() != nil {
		return nil
	}
	tab := m.tabBar.At(mouse.X)
	if tab < 0 || tab >= m.tabCount() {
		return nil
	}
	return m.showTab(tab)
}
