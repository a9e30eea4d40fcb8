// Package images does the slow work for the images in a frame: it decodes them, gives them to a terminal that has
// graphics of its own, and opens them in the system's viewer. A screen only puts an image on a ui.Page.
package images

import (
	"image"
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"patchbay/model/keys"
	"patchbay/ui"
	"patchbay/ui/picture"
)

const (
	// firstID is past the 16 colours that a renderer may write in another way, since an image's id travels as a colour.
	firstID = 16
	// maxHeld bounds the images that the terminal holds at once.
	maxHeld = 32
)

// decoded brings the pixels of an image.
type decoded struct {
	image   *ui.Image
	preview *image.RGBA
	err     error
}

// transmitted reports that the terminal has been given an image, unless there is an error.
type transmitted struct {
	raster *ui.Raster
	slot   int
	err    error
}

// Gallery looks after the images in view. Its zero value is ready.
type Gallery struct {
	inView []*ui.Raster
	// busy means that a command is at work. Only one is at a time, since a large image takes much memory.
	busy bool

	// hasColors means that the terminal is sent colours exactly enough for them to carry an id.
	hasColors   bool
	asked       bool
	hasGraphics bool
	// held lists what the terminal holds, by id less firstID. The oldest makes room for the next.
	held     [maxHeld]*ui.Raster
	nextSlot int

	viewer viewer
}

// Update takes any message. It reports whether an image has changed, so that its screen must be laid out again.
func (g *Gallery) Update(msg tea.Msg) (changed bool) {
	switch msg := msg.(type) {
	case tea.ColorProfileMsg:
		g.hasColors = msg.Profile >= colorprofile.ANSI256
	case tea.TerminalVersionMsg:
		g.hasGraphics = g.asked && picture.HasPlaceholders(msg.Name)
	case tea.ResumeMsg:
		// Another program has had the terminal, and may have used the same ids.
		g.forgetAll()
	case decoded:
		g.busy = false
		msg.image.SetPreview(msg.preview, msg.err)
		return true
	case transmitted:
		g.busy = false
		g.takeTransmitted(msg)
	}
	return false
}

func (g *Gallery) takeTransmitted(msg transmitted) {
	if msg.err != nil {
		// Half blocks are on the screen already, and stay.
		g.hasGraphics = false
		return
	}
	g.held[msg.slot] = msg.raster
	msg.raster.TerminalID = firstID + msg.slot
}

// Show takes the lines that are about to be drawn, and returns the next piece of work for their images.
func (g *Gallery) Show(lines []ui.Line) tea.Cmd {
	g.inView = ui.Rasters(lines)
	if len(g.inView) == 0 || g.busy {
		return nil
	}
	if g.hasColors && !g.asked {
		g.asked = true
		return tea.Batch(tea.RequestTerminalVersion, g.nextWork())
	}
	return g.nextWork()
}

func (g *Gallery) nextWork() tea.Cmd {
	for _, raster := range g.inView {
		if !raster.Image.IsDecoded() {
			g.busy = true
			return decode(raster.Image)
		}
	}
	// With more images than slots, each would push out another for ever.
	for _, raster := range g.inView[:min(len(g.inView), maxHeld)] {
		if g.hasGraphics && raster.TerminalID == 0 {
			g.busy = true
			return transmit(raster, g.takeSlot())
		}
	}
	return nil
}

func decode(shown *ui.Image) tea.Cmd {
	return func() tea.Msg {
		preview, err := shown.DecodePreview()
		return decoded{image: shown, preview: preview, err: err}
	}
}

func transmit(raster *ui.Raster, slot int) tea.Cmd {
	return func() tea.Msg {
		sequences, err := raster.Image.Source.Transmit(firstID+slot, raster.Size.Width, raster.Size.Height)
		done := transmitted{raster: raster, slot: slot, err: err}
		if err != nil {
			return done
		}
		// Not every terminal drops the old placement when an id is used again.
		write := tea.Raw(picture.Release(firstID+slot) + sequences)
		inOrder := tea.Sequence(write, func() tea.Msg { return done })
		return inOrder()
	}
}

func (g *Gallery) takeSlot() int {
	slot := g.nextSlot
	g.nextSlot = (slot + 1) % maxHeld
	g.forget(slot)
	return slot
}

func (g *Gallery) forget(slot int) {
	if raster := g.held[slot]; raster != nil {
		raster.TerminalID = 0
		g.held[slot] = nil
	}
}

func (g *Gallery) forgetAll() {
	for slot := range g.held {
		g.forget(slot)
	}
}

// Clear frees the images, here and in the terminal, once no screen is open that could show one.
func (g *Gallery) Clear() tea.Cmd {
	g.inView = nil
	g.viewer.latest = nil
	var releases []tea.Cmd
	for slot, raster := range g.held {
		if raster != nil {
			releases = append(releases, tea.Raw(picture.Release(firstID+slot)))
		}
	}
	g.forgetAll()
	return tea.Batch(releases...)
}

// Keys lists the key that opens an image, while one is in view.
func (g *Gallery) Keys() []keys.Shortcut {
	if len(g.inView) == 0 {
		return nil
	}
	return keys.Shown(keys.OpenImage)
}

// nextToOpen returns the first image in view, or the one after that which was opened last.
func (g *Gallery) nextToOpen() *ui.Image {
	latest := slices.IndexFunc(g.inView, func(raster *ui.Raster) bool { return raster.Image == g.viewer.latest })
	return g.inView[(latest+1)%len(g.inView)].Image
}
