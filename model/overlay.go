package model

import (
	"slices"

	"patchbay/model/screen"
	"patchbay/ui"
)

// These bound an overlay, with its frame.
const (
	smallOverlayWidth     = 100
	largeOverlayWidth     = 150
	largeOverlayHeight    = 40
	largeOverlayMinHeight = 22
)

// overlay returns the dialog in view if it stands above another screen, or else nil.
func (m *Model) overlay() *dialog {
	d := m.dialogInView()
	if d == nil || screen.PlacementOf(d.screen) == screen.Tiled {
		return nil
	}
	return d
}

// base returns the screen that fills the body: the top tiled dialog that is not held back, or else the tab.
func (m *Model) base() *slot {
	top := slices.Index(m.dialogs, m.dialogInView())
	for _, d := range slices.Backward(m.dialogs[:top+1]) {
		if screen.PlacementOf(d.screen) == screen.Tiled {
			return d.slot
		}
	}
	return m.tab
}

// overlayLimit returns the largest size of an overlay, with its frame.
func (m *Model) overlayLimit(d *dialog) ui.Size {
	body := m.bodySize()
	switch screen.PlacementOf(d.screen) {
	case screen.Wide:
		return body
	case screen.Large:
		return ui.Size{
			Width:  overlayLength(body.Width-2, smallOverlayWidth, largeOverlayWidth),
			Height: overlayLength(body.Height, largeOverlayMinHeight, largeOverlayHeight),
		}
	default:
		// A column on each side keeps the frame from merging with the one behind it.
		return ui.Size{Width: min(body.Width-2, smallOverlayWidth), Height: body.Height}
	}
}

// overlayLength takes most of the room, within bounds. It takes all of a room that is below them.
func overlayLength(room, least, most int) int { return min(max(room*7/8, least), most, room) }

// overlayRoom returns the room for an overlay's dialog, which shares the frame with the messages.
func (m *Model) overlayRoom(d *dialog) ui.Size {
	return m.overlayLimit(d).Inside().Shorter(len(m.overlayMessages(d)))
}

func (m *Model) overlayMessages(d *dialog) []ui.Line {
	return ui.Indent(m.messages(m.overlayLimit(d).Inside().Width-ui.Margin-1), ui.Margin)
}

// overlayCorner returns where an overlay of that size starts in the body. The top stays where it is when the overlay
// shrinks, so that an input does not move as the lines under it come and go.
func (m *Model) overlayCorner(d *dialog, size ui.Size) (column, row int) {
	body := m.bodySize()
	spareRows := body.Height - size.Height
	row = max(min(body.Height/4, spareRows, body.Height-d.tallest), 0)
	if screen.PlacementOf(d.screen) == screen.Large {
		row = spareRows / 2
	}
	return (body.Width - size.Width) / 2, row
}

// overlayView draws a dialog in its frame above the dimmed body.
func (m *Model) overlayView(d *dialog) []ui.Line {
	content := m.overlayContent(d)
	size := m.overlayLimit(d).WithHeight(len(content) + 2)
	pane := ui.NewPane(size, d.screen.Title(), true)
	pane.Footer = m.keyHelp(content, pane.CaptionWidth())
	column, row := m.overlayCorner(d, size)
	return ui.Cover(m.base().dimmed, pane.View(content), size.Width, column, row)
}

// overlayContent is the dialog's view and the messages. Blank rows set them off only where the dialog leaves room.
func (m *Model) overlayContent(d *dialog) []ui.Line {
	room := m.overlayRoom(d)
	view := ui.Height(d.view, room.Height)
	messages := m.overlayMessages(d)
	if screen.PlacementOf(d.screen) == screen.Large {
		return append(view, messages...)
	}
	view = ui.TrimEnd(view)
	if len(view)+2 > room.Height {
		return append(view, messages...)
	}
	gap := []ui.Line{nil}
	return slices.Concat(gap, view, gap, messages)
}

// viewCorner returns where the view of the screen in view starts in the window. It is exact for those screens whose
// parts scroll separately, which are never small overlays.
func (m *Model) viewCorner() (column, row int) {
	d := m.overlay()
	if d == nil {
		return 0, headerRows
	}
	column, row = m.overlayCorner(d, m.overlayLimit(d))
	return column + 1, headerRows + row + 1
}
