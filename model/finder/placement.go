package finder

import "patchbay/model/screen"

// Placement implements screen.Placer.
func (m Model) Placement() screen.Placement { return screen.Large }
