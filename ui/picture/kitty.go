package picture

import (
	"fmt"
	"image"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"
)

const (
	// These are the pixels that are sent for each cell, which is enough for a screen of high density.
	cellWidth  = 16
	cellHeight = 32
	// noReplies keeps the terminal from answering, even with an error.
	noReplies = 2
	// firstKittyMinor is that of kitty 0.28, which brought Unicode placeholders.
	firstKittyMinor = 28
)

// HasPlaceholders reports whether a terminal draws images on kitty's Unicode placeholders, by its answer to XTVERSION.
// The protocol's own query cannot tell: several terminals accept images, and then print the placeholders as text.
func HasPlaceholders(version string) bool {
	var major, minor int
	if _, err := fmt.Sscanf(version, "kitty(%d.%d", &major, &minor); err == nil {
		return major > 0 || minor >= firstKittyMinor
	}
	return strings.HasPrefix(version, "ghostty ")
}

// Transmit returns the escape sequences that give a terminal the image, for placeholders of so many columns and rows.
// They hold pixels that were encoded here, and none of the server's bytes. That is slow, so it is work for a command.
func (s Source) Transmit(id, columns, rows int) (string, error) {
	pixels, err := s.Pixels(image.Pt(columns*cellWidth, rows*cellHeight))
	if err != nil {
		return "", err
	}
	var sequences strings.Builder
	err = kitty.EncodeGraphics(&sequences, pixels, &kitty.Options{
		Action:           kitty.TransmitAndPut,
		Transmission:     kitty.Direct,
		Format:           kitty.PNG,
		ID:               id,
		Columns:          columns,
		Rows:             rows,
		VirtualPlacement: true,
		Chunk:            true,
		Quiet:            noReplies,
	})
	return sequences.String(), err
}

// Release returns the escape sequence that makes a terminal forget an image.
func Release(id int) string {
	options := kitty.Options{
		Action:          kitty.Delete,
		Delete:          kitty.DeleteID,
		DeleteResources: true,
		ID:              id,
		Quiet:           noReplies,
	}
	return ansi.KittyGraphics(nil, options.Options()...)
}
