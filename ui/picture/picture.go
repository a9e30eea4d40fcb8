// Package picture turns the bytes of an image into pixels. The bytes come from a server, so their format is read from
// the bytes themselves, and their size is checked before any pixel is decoded.
package picture

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"io"
	"strings"

	// These register their formats with package image.
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/webp"
)

const (
	// maxMegapixels admits a screenshot of a long page, and bounds the memory that decoding takes.
	maxMegapixels = 25
	maxSide       = 1 << 15
	// maxHeaderBytes bounds the search for the size, which in a JPEG follows any amount of other data.
	maxHeaderBytes = 1 << 20
)

// ErrUnknownFormat means that the data is not an image that can be shown.
var ErrUnknownFormat = errors.New("it is not a PNG, JPEG, GIF or WebP image")

// Source is an image whose header has been read and is within the limits. It never changes.
type Source struct {
	// Size is in pixels.
	Size image.Point

	format  string
	encoded string
}

// Inspect reads only the header of an image that is given in base64.
func Inspect(encoded string) (Source, error) {
	source := Source{encoded: strings.TrimRight(encoded, "=\r\n")}
	header := io.LimitReader(source.reader(), maxHeaderBytes)
	config, format, err := image.DecodeConfig(withoutMetadata(header))
	switch {
	case errors.Is(err, image.ErrFormat):
		return Source{}, ErrUnknownFormat
	case err != nil:
		return Source{}, damaged(err)
	case config.Width < 1 || config.Height < 1:
		return Source{}, errors.New("it has no pixels")
	case max(config.Width, config.Height) > maxSide || config.Width*config.Height > maxMegapixels*1e6:
		return Source{}, fmt.Errorf("at %d×%d it is over the limit of %d megapixels, or %d pixels a side",
			config.Width, config.Height, maxMegapixels, maxSide)
	}
	source.Size = image.Pt(config.Width, config.Height)
	source.format = format
	return source, nil
}

// Dimensions writes the size, such as 1280×720.
func (s Source) Dimensions() string { return fmt.Sprintf("%d×%d", s.Size.X, s.Size.Y) }

func damaged(err error) error { return fmt.Errorf("it is damaged (%w)", err) }

func (s Source) reader() io.Reader {
	return base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(s.encoded))
}

// Pixels decodes the image, and shrinks it until it fits within a size. That is slow, so it is work for a command.
func (s Source) Pixels(within image.Point) (*image.RGBA, error) {
	decoded, _, err := image.Decode(withoutMetadata(s.reader()))
	if err != nil {
		return nil, damaged(err)
	}
	size := decoded.Bounds().Size()
	if size.X < 1 || size.Y < 1 {
		return nil, errors.New("it has no pixels")
	}
	return Scale(decoded, Fit(size, within)), nil
}

// File returns the image's own bytes, and the extension of the format in which they decode.
func (s Source) File() (data []byte, extension string, err error) {
	data, err = io.ReadAll(s.reader())
	if err != nil {
		return nil, "", damaged(err)
	}
	if _, _, err := image.Decode(withoutMetadata(bytes.NewReader(data))); err != nil {
		return nil, "", damaged(err)
	}
	return data, "." + s.format, nil
}
