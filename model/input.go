package model

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/model/keys"
	"patchbay/themes"
	"patchbay/ui"
)

// offers lists the keys that work now: the screen's own, and then the root's.
func (m *Model) offers() (own, root []keys.Offer) {
	always := keys.Quiet(keys.Interrupt, keys.Suspend)
	switch dialog := m.dialog(); {
	case dialog == nil:
		return m.currentTab().Keys(), slices.Concat(m.serverKeys(), m.globalKeys(), always)
	case dialog.deaf > 0:
		return nil, always
	default:
		return dialog.Keys(), always
	}
}

func (m *Model) press(key tea.KeyPressMsg) tea.Cmd {
	m.message = ui.Span{}
	own, root := m.offers()
	if key.Text == "" || !m.typist().Typing() {
		if offer, found := m.keys.Match(key.String(), own); found {
			return m.take(offer, m.top().Act)
		}
		if offer, found := m.keys.Match(key.String(), root); found {
			return m.take(offer, m.act)
		}
	}
	if dialog := m.dialog(); dialog != nil && dialog.deaf > 0 && key.Text == "" && key.Code != tea.KeyBackspace {
		return dialog.deafen()
	}
	return m.paste(key)
}

func (m *Model) take(offer keys.Offer, act func(keys.Action) tea.Cmd) tea.Cmd {
	if offer.Why != "" {
		m.message = ui.S(themes.Warn, offer.Why)
		return nil
	}
	return act(offer.Action)
}

// paste gives text to the input that has the focus. It never acts as a key.
func (m *Model) paste(text tea.Msg) tea.Cmd {
	var typed, deafened tea.Cmd
	if typist := m.typist(); typist.Typing() {
		typed = typist.Type(text)
	}
	if dialog := m.dialog(); dialog != nil && dialog.deaf > 0 {
		deafened = dialog.deafen()
	}
	return tea.Batch(typed, deafened)
}

func (m *Model) mouse(msg tea.MouseMsg) tea.Cmd {
	switch at := msg.Mouse(); {
	case at.Button == tea.MouseWheelUp || at.Button == tea.MouseWheelDown:
		action := m.top().Wheel(at.X, at.Y-headerRows, at.Button == tea.MouseWheelUp)
		if own, _ := m.offers(); slices.ContainsFunc(own, func(offer keys.Offer) bool { return offer.Action == action }) {
			return m.top().Act(action)
		}
	case at.Button == tea.MouseLeft && at.Y == tabRow && m.dialog() == nil:
		if _, clicked := msg.(tea.MouseClickMsg); clicked {
			if i := m.tabBar.At(at.X); i >= 0 && i < m.tabCount() {
				m.showTab(i)
			}
		}
	}
	return nil
}
