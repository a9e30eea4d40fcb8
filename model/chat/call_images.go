package chat

import (
	"patchbay/internal/agent/llm"
	"patchbay/mcp/tool"
	"patchbay/ui"
	"patchbay/ui/views"
)

// addImages shows the images that a call gave the model.
func addImages(page *ui.Page, images []llm.Image) {
	for _, image := range images {
		content := tool.Content{Kind: tool.Image, MIME: image.MIME, Data: image.Data}
		page.Gap()
		views.Binary(page, content, content.String())
	}
}
