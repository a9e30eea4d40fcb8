package manage

import "patchbay/model/screen"

// Placement implements screen.Placer.
func (d Import) Placement() screen.Placement {
	if len(d.rows) == 0 {
		return screen.Small
	}
	return screen.Large
}
