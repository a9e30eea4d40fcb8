package ui

import (
	"image"
	"image/color"
	"math"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"

	"patchbay/themes"
)

// paintImage writes the cells of one image with which a line starts, and returns how many spans those are.
func paintImage(frame *strings.Builder, line Line, theme *themes.Theme) int {
	raster := line[0].cell.raster
	painter := cellPainter{frame: frame}
	frame.WriteString(theme.Start(themes.Text, false))
	count := 0
	for _, span := range line {
		if span.cell == nil || span.cell.raster != raster {
			break
		}
		count++
		switch {
		case span.text == "":
			// A line that was cut here is left with an empty span.
		case raster.pixels == nil:
			frame.WriteByte(' ')
		case theme.Name == themes.NoColor:
			frame.WriteRune(raster.shades.of(span.cell.halves()))
		case raster.TerminalID != 0:
			painter.placeholder(span.cell)
		default:
			painter.halfBlock(span.cell.halves())
		}
	}
	frame.WriteString(ansi.ResetStyle)
	return count
}

func (c *imageCell) halves() (upper, lower color.RGBA) {
	pixels := c.raster.pixels
	return pixels.RGBAAt(c.column, 2*c.row), pixels.RGBAAt(c.column, 2*c.row+1)
}

// cellPainter writes a colour only where it changes, which in a screenshot is seldom.
type cellPainter struct {
	frame                  *strings.Builder
	foreground, background color.RGBA
	hasID                  bool
}

// placeholder writes a cell for the terminal to fill. Its colour names the image, and its accents the place in that.
func (p *cellPainter) placeholder(cell *imageCell) {
	if !p.hasID {
		p.frame.WriteString("\x1b[38;5;" + strconv.Itoa(cell.raster.TerminalID) + "m")
		p.hasID = true
	}
	p.frame.WriteRune(kitty.Placeholder)
	p.frame.WriteRune(kitty.Diacritic(cell.row))
	p.frame.WriteRune(kitty.Diacritic(cell.column))
}

func (p *cellPainter) halfBlock(upper, lower color.RGBA) {
	if lower != p.background {
		p.setColor("\x1b[48;2", lower)
		p.background = lower
	}
	if upper == lower {
		p.frame.WriteByte(' ')
		return
	}
	if upper != p.foreground {
		p.setColor("\x1b[38;2", upper)
		p.foreground = upper
	}
	p.frame.WriteString("▀")
}

func (p *cellPainter) setColor(start string, pixel color.RGBA) {
	var digits [len("255")]byte
	p.frame.WriteString(start)
	for _, channel := range [...]uint8{pixel.R, pixel.G, pixel.B} {
		p.frame.WriteByte(';')
		p.frame.Write(strconv.AppendUint(digits[:0], uint64(channel), 10))
	}
	p.frame.WriteByte('m')
}

// shades draws an image without colour. The end of its range of brightness that most of it is near stays blank, so
// that a page shows its text and not its paper, on a dark terminal and on a light one.
type shades struct {
	blank, full int
}

func newShades(pixels *image.RGBA) shades {
	size := pixels.Rect.Size()
	darkest := math.MaxUint8
	var lightest, total int
	for y := range size.Y {
		for x := range size.X {
			value := brightness(pixels.RGBAAt(x, y))
			darkest = min(darkest, value)
			lightest = max(lightest, value)
			total += value
		}
	}
	if total/(size.X*size.Y) > (darkest+lightest)/2 {
		return shades{blank: lightest, full: darkest}
	}
	return shades{blank: darkest, full: lightest}
}

func brightness(pixel color.RGBA) int {
	// These are the weights of ITU-R BT.601, in thousandths.
	const red, green, blue = 299, 587, 114
	return (red*int(pixel.R) + green*int(pixel.G) + blue*int(pixel.B)) / (red + green + blue)
}

func (s shades) of(upper, lower color.RGBA) rune {
	if s.blank == s.full {
		return '▒'
	}
	ramp := [...]rune{' ', '░', '▒', '▓', '█'}
	value := (brightness(upper) + brightness(lower)) / 2
	strength := float64(value-s.blank) / float64(s.full-s.blank)
	return ramp[int(math.Round(strength*float64(len(ramp)-1)))]
}
