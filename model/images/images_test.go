package images

import (
	"errors"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	. "patchbay/internal/test/kit"
	"patchbay/ui"
	"patchbay/ui/picture"
)

const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

func pageOf(t *testing.T, encoded string, count int) *ui.Page {
	source, err := picture.Inspect(encoded)
	Must(t, err)
	page := &ui.Page{}
	for range count {
		page.Image(source)
	}
	return page
}

// decodeAll does a gallery's work for the first rows of a page, and returns how many commands that took.
func decodeAll(g *Gallery, page *ui.Page, rows int) int {
	for commands := 0; ; commands++ {
		work := g.Show(ui.AtMost(page.All(80), rows))
		if work == nil {
			return commands
		}
		g.Update(work())
	}
}

// inKitty returns a gallery that has decoded a page, and has then learnt that its terminal has graphics.
func inKitty(page *ui.Page) *Gallery {
	g := &Gallery{}
	decodeAll(g, page, page.Len())
	g.Update(tea.ColorProfileMsg{Profile: colorprofile.ANSI256})
	g.Show(page.All(80))
	g.Update(tea.TerminalVersionMsg{Name: "kitty(0.41.1)"})
	return g
}

func TestOnlyTheImagesInViewAreDecodedAndOneAtATime(t *testing.T) {
	page := pageOf(t, pixel, 10)
	var g Gallery
	Equal(t, decodeAll(&g, page, 3), 3)
	Equal(t, g.Show(page.All(80)) != nil, true)
	Equal(t, g.Show(page.All(80)) == nil, true)
}

func TestADamagedImageGivesWayToTheReason(t *testing.T) {
	page := pageOf(t, pixel[:60], 1)
	var g Gallery
	Equal(t, decodeAll(&g, page, 1), 1)
	Contains(t, page.All(80)[0].String(), "Not shown: it is damaged")
	Equal(t, len(g.Keys()), 0)
}

func TestMoreImagesThanIDsDoNotPushEachOtherOut(t *testing.T) {
	page := pageOf(t, pixel, maxHeld+1)
	g := inKitty(page)
	rasters := ui.Rasters(page.All(80))
	for slot := range maxHeld {
		Equal(t, g.Show(page.All(80)) != nil, true)
		g.Update(transmitted{raster: rasters[slot], slot: slot})
	}
	Equal(t, g.Show(page.All(80)) == nil, true)

	// Once the last is alone in view, it takes the id of the first.
	Equal(t, g.Show(page.All(80)[maxHeld:]) != nil, true)
	Equal(t, rasters[0].TerminalID, 0)
	Equal(t, rasters[1].TerminalID, firstID+1)
}

func TestAFailedTransmissionIsNotTriedAgain(t *testing.T) {
	page := pageOf(t, pixel, 1)
	g := inKitty(page)
	Equal(t, g.Show(page.All(80)) != nil, true)
	g.Update(transmitted{err: errors.New("no memory")})
	Equal(t, g.Show(page.All(80)) == nil, true)
}

func TestTheKeyOpensEachImageInViewInTurn(t *testing.T) {
	page := pageOf(t, pixel, 3)
	var g Gallery
	decodeAll(&g, page, 2)
	for _, want := range []int{0, 1, 0} {
		g.Open(nil)
		Equal(t, g.viewer.latest == g.inView[want].Image, true)
	}
}
