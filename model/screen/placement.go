package screen

// Placement says where the root puts a dialog.
type Placement int

// An overlay stands above a dimmed view of what it concerns. The root draws its frame, with the dialog's title and
// keys, and the dialog's Resize holds the most room that it can have within that frame.
const (
	// Small is an overlay that is only as tall as the lines of its View. It is the default.
	Small Placement = iota
	// Wide is a Small overlay that is as wide as the window, so that nothing stands beside a link that wraps.
	Wide
	// Large is an overlay with room for a list beside its detail. Its height does not change with its content.
	Large
	// Tiled takes the place of the tab. Like a tab, it draws its own ui.Pane frames, and its title.
	Tiled
)

// Placer is a dialog that is not always Small.
type Placer interface {
	Placement() Placement
}

// PlacementOf returns where a dialog goes now.
func PlacementOf(s Screen) Placement {
	if placer, ok := s.(Placer); ok {
		return placer.Placement()
	}
	return Small
}
