package ui

import (
	"image"
	"slices"

	"patchbay/themes"
	"patchbay/ui/picture"
)

const (
	maxImageColumns = 160
	maxImageRows    = 80
	// defaultImageRows is the room for an image where the height of the view is not known.
	defaultImageRows = 20
	// An image gets a column for every few of its pixels, but an icon gets one for each, or it could not be made out.
	pixelsPerColumn = 4
	iconColumns     = 32
	// previewSide is twice what the most half blocks can show, so that scaling the preview again blurs it little.
	previewSide = 2 * maxImageColumns
)

// Image is a Document of one picture. It starts as blank cells of the right shape. The panel's root finds those in
// the frame, has a command decode the picture, and calls SetPreview. So only what comes into view is ever decoded.
type Image struct {
	// Source never changes, so a command may use it.
	Source picture.Source

	preview *image.RGBA
	fault   error
	// raster is the latest layout.
	raster *Raster
}

// Raster is an image as it is laid out at one size.
type Raster struct {
	Image *Image
	Size  Size
	// TerminalID is the number under which the terminal holds the image at this size. While it is 0, the image is
	// drawn with characters.
	TerminalID int

	// pixels has two rows for each row of cells. It is nil until the image is decoded.
	pixels *image.RGBA
	shades shades
	lines  []Line
}

// imageCell is what a span of one column shows of an image. Each cell has a span, so a line can be cut anywhere.
type imageCell struct {
	raster      *Raster
	column, row int
}

// Image appends a picture.
func (p *Page) Image(source picture.Source) { p.Add(&Image{Source: source}) }

// NotShown says why an image has no picture.
func NotShown(err error) Span { return Muted("Not shown: " + err.Error() + ".") }

// DecodePreview returns what SetPreview takes. It is slow, and safe to call from a command.
func (i *Image) DecodePreview() (*image.RGBA, error) {
	return i.Source.Pixels(image.Pt(previewSide, previewSide))
}

// SetPreview takes the outcome of decoding. The image must then be laid out again.
func (i *Image) SetPreview(preview *image.RGBA, fault error) {
	i.preview = preview
	i.fault = fault
	i.raster = nil
}

// IsDecoded reports whether the image has its pixels.
func (i *Image) IsDecoded() bool { return i.preview != nil }

// Len implements Document.
func (*Image) Len() int { return 1 }

// Plain implements Document.
func (*Image) Plain(int) string { return "" }

// Lines implements Document.
func (i *Image) Lines(item, width int) []Line {
	return i.linesWithin(item, Size{Width: width, Height: defaultImageRows})
}

func (i *Image) linesWithin(_ int, room Size) []Line {
	if i.fault != nil {
		return Line{NotShown(i.fault)}.Wrap(room.Width, 0)
	}
	size := imageSize(i.Source.Size, room)
	if i.raster == nil || i.raster.Size != size {
		i.raster = i.newRaster(size)
	}
	return i.raster.lines
}

// imageSize takes a cell to be twice as high as it is wide. It leaves a row of the room for the image's caption.
func imageSize(pixels image.Point, room Size) Size {
	columns := min(room.Width, maxImageColumns, max(iconColumns, pixels.X/pixelsPerColumn))
	rows := min(room.Height-1, maxImageRows)
	halves := picture.Fit(pixels, image.Pt(columns, 2*rows))
	return Size{Width: halves.X, Height: (halves.Y + 1) / 2}
}

func (i *Image) newRaster(size Size) *Raster {
	raster := &Raster{Image: i, Size: size}
	if i.preview != nil {
		raster.pixels = picture.Scale(i.preview, image.Pt(size.Width, 2*size.Height))
		raster.shades = newShades(raster.pixels)
	}
	for row := range size.Height {
		cells := make([]imageCell, size.Width)
		line := make(Line, size.Width)
		for column := range line {
			cells[column] = imageCell{raster: raster, column: column, row: row}
			// A blank in the role of ordinary text would be taken for padding, and dropped.
			line[column] = Span{text: " ", role: themes.Faint, cell: &cells[column]}
		}
		raster.lines = append(raster.lines, line)
	}
	return raster
}

// Rasters lists the images that lines show, from the top down.
func Rasters(lines []Line) []*Raster {
	var rasters []*Raster
	for _, line := range lines {
		at := slices.IndexFunc(line, func(span Span) bool { return span.cell != nil })
		if at >= 0 && !slices.Contains(rasters, line[at].cell.raster) {
			rasters = append(rasters, line[at].cell.raster)
		}
	}
	return rasters
}
