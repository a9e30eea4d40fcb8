package picture

import (
	"image"
	"image/color"
	"image/draw"
)

const (
	opaque = 0xff
	// backdrop is the grey behind whatever is transparent. Both a black and a white drawing show on it.
	backdrop = 0x80
)

// Fit shrinks a size until it lies within another, and keeps its shape. No side becomes less than 1.
func Fit(size, within image.Point) image.Point {
	factor := min(1, float64(within.X)/float64(size.X), float64(within.Y)/float64(size.Y))
	scaled := func(side int) int { return max(1, int(float64(side)*factor+0.5)) }
	return image.Pt(scaled(size.X), scaled(size.Y))
}

// Scale returns an opaque image of that size. Each pixel is the mean of those that it covers, so thin lines stay.
func Scale(source image.Image, size image.Point) *image.RGBA {
	bounds := source.Bounds()
	scaled := image.NewRGBA(image.Rectangle{Max: size})
	// Package draw converts a whole row much faster than At converts its pixels.
	row := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), 1))
	means := make([]mean, size.X)
	for y := range size.Y {
		clear(means)
		top, bottom := covered(y, size.Y, bounds.Dy())
		for sourceY := top; sourceY < bottom; sourceY++ {
			draw.Draw(row, row.Rect, source, bounds.Min.Add(image.Pt(0, sourceY)), draw.Src)
			addRow(means, row)
		}
		for x := range means {
			scaled.SetRGBA(x, y, means[x].color())
		}
	}
	return scaled
}

// covered returns the range of the source's pixels that one of count pixels stands for. It is never empty.
func covered(index, count, sourceCount int) (start, end int) {
	start = index * sourceCount / count
	return start, max(start+1, (index+1)*sourceCount/count)
}

func addRow(means []mean, row *image.RGBA) {
	for x := range means {
		left, right := covered(x, len(means), row.Rect.Dx())
		for sourceX := left; sourceX < right; sourceX++ {
			means[x].add(row.RGBAAt(sourceX, 0))
		}
	}
}

// mean sums up colours, whose channels are multiplied by their alpha already.
type mean struct {
	red, green, blue, alpha, count int64
}

func (m *mean) add(pixel color.RGBA) {
	m.red += int64(pixel.R)
	m.green += int64(pixel.G)
	m.blue += int64(pixel.B)
	m.alpha += int64(pixel.A)
	m.count++
}

func (m *mean) color() color.RGBA {
	behind := (opaque - m.alpha/m.count) * backdrop / opaque
	channel := func(sum int64) uint8 { return uint8(min(sum/m.count+behind, opaque)) }
	return color.RGBA{R: channel(m.red), G: channel(m.green), B: channel(m.blue), A: opaque}
}
