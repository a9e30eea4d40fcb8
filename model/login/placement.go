package login

import "patchbay/model/screen"

// Placement implements screen.Placer. The link of a device code is short, and any other may wrap.
func (m Model) Placement() screen.Placement {
	if m.stage == visiting && !m.showsCode() {
		return screen.Wide
	}
	return screen.Small
}
