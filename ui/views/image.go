package views

import (
	"errors"
	"strings"

	"patchbay/mcp/tool"
	"patchbay/ui"
	"patchbay/ui/picture"
)

// Binary adds a line that describes an image, audio or a blob, and below it the picture if the bytes are one.
// The caption must have its secrets masked.
func Binary(page *ui.Page, content tool.Content, caption string) {
	source, err := picture.Inspect(content.Data)
	if err == nil {
		page.Line(ui.Code(caption), ui.Muted("  "+source.Dimensions()))
		page.Image(source)
		return
	}
	page.Line(ui.Code(caption))
	claimsImage := content.Kind == tool.Image || strings.HasPrefix(content.MIME, "image/")
	if claimsImage || !errors.Is(err, picture.ErrUnknownFormat) {
		page.Line(ui.NotShown(err))
	}
}
