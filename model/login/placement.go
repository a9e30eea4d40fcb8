package login

import "patchbay/model/screen"

// Placement implements screen.Placer. The link of a device code is mostly too short to wrap.
func (m Model) Placement() screen.Placement {
	const shortLink = 60
	if m.stage == visiting && len(m.visit.Link) > shortLink {
		return screen.Wide
	}
	return screen.Small
}
