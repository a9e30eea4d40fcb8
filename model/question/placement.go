package question

import "patchbay/model/screen"

// Placement implements screen.Placer.
func (m Model) Placement() screen.Placement {
	if m.isForm() {
		return screen.Small
	}
	return screen.Wide
}
