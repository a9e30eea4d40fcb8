package ui_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"testing"

	"github.com/charmbracelet/x/ansi"

	. "patchbay/internal/test/kit"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/picture"
)

// pagerOf shows an image, decoded, in a view of that size.
func pagerOf(t testing.TB, pixels image.Image, size ui.Size) *ui.Pager {
	var data bytes.Buffer
	Must(t, png.Encode(&data, pixels))
	source, err := picture.Inspect(base64.StdEncoding.EncodeToString(data.Bytes()))
	Must(t, err)
	shown := &ui.Image{Source: source}
	shown.SetPreview(shown.DecodePreview())
	page := &ui.Page{}
	page.Add(shown)
	pager := &ui.Pager{}
	pager.Show(page)
	pager.Fit(size)
	return pager
}

func TestAnImageKeepsItsShapeWithinTheView(t *testing.T) {
	cases := []struct {
		name   string
		pixels image.Point
		want   ui.Size
	}{
		{name: "one pixel", pixels: image.Pt(1, 1), want: ui.Size{Width: 1, Height: 1}},
		{name: "an icon", pixels: image.Pt(32, 32), want: ui.Size{Width: 32, Height: 16}},
		{name: "a banner", pixels: image.Pt(800, 100), want: ui.Size{Width: 80, Height: 5}},
		{name: "a long page", pixels: image.Pt(200, 800), want: ui.Size{Width: 10, Height: 20}},
		{name: "a hair", pixels: image.Pt(1, 9000), want: ui.Size{Width: 1, Height: 20}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			pager := pagerOf(t, image.NewGray(image.Rectangle{Max: c.pixels}), ui.Size{Width: 81, Height: 21})
			Equal(t, ui.Rasters(pager.View())[0].Size, c.want)
		})
	}
}

func TestAnImageIsPaintedAsTheTerminalCan(t *testing.T) {
	pixels := image.NewGray(image.Rect(0, 0, 3, 2))
	pixels.Pix = []uint8{255, 255, 0, 255, 100, 0}
	size := ui.Size{Width: 10, Height: 2}
	lines := pagerOf(t, pixels, size).View()
	paint := func(theme string) string { return ui.Paint(lines, size.WithHeight(1), themes.New(theme)) }

	const whiteOverGrey = "\x1b[48;2;100;100;100m\x1b[38;2;255;255;255m▀"
	Equal(t, paint("dark"), "\x1b[48;2;255;255;255m "+whiteOverGrey+"\x1b[48;2;0;0;0m \x1b[m")
	Equal(t, ansi.Strip(paint(themes.NoColor)), " ░█")
	ui.Rasters(lines)[0].TerminalID = 17
	const cell = "\U0010EEEE\u0305"
	Equal(t, paint("dark"), "\x1b[38;5;17m"+cell+"\u0305"+cell+"\u030D"+cell+"\u030E\x1b[m")
}

// BenchmarkImageFrame scrolls and paints an image in which no two neighbours are alike.
func BenchmarkImageFrame(b *testing.B) {
	for _, side := range []int{640, 4000} {
		b.Run(fmt.Sprint(side), func(b *testing.B) {
			pixels := image.NewGray(image.Rect(0, 0, side, side))
			for i := range pixels.Pix {
				pixels.SetGray(i%side, i/side, color.Gray{Y: uint8((i%side + i/side) * 640 / side)})
			}
			size := ui.Size{Width: 200, Height: 55}
			pager := pagerOf(b, pixels, size)
			theme := themes.New("dark")
			for b.Loop() {
				pager.Fit(size)
				ui.Paint(pager.View(), size, theme)
			}
		})
	}
}
