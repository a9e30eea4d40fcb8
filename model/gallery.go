package model

import (
	tea "charm.land/bubbletea/v2"

	"patchbay/ui"
)

// updateImages has the screen in view laid out again when an image has been decoded.
func (m *Model) updateImages(msg tea.Msg) {
	changed := m.gallery.Update(msg)
	if !changed {
		return
	}
	// Its dialog may have been covered meanwhile. Each gets a Resize when it is next in view.
	for _, d := range m.dialogs {
		d.slot.size = ui.Size{}
	}
}

// showImages starts the work for the images in view. Only dialogs have any, so a tab's keys cost nothing more.
func (m *Model) showImages() tea.Cmd {
	if len(m.dialogs) == 0 {
		return m.gallery.Clear()
	}
	return m.gallery.Show(m.inView().view)
}

// Close removes the panel's temporary files. Call it once the program has ended.
func (m *Model) Close() { m.gallery.Close() }
