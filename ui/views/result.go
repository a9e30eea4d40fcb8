package views

import (
	"strings"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/mcp/tool"
	"patchbay/themes"
	"patchbay/ui"
)

// Result lays out what a tool, a resource or a prompt gave, with secrets masked.
func Result(page *ui.Page, result tool.Result, secrets *redact.Redactor) {
	for _, content := range result.Content {
		page.Gap()
		label := strings.TrimSpace(content.Role + " " + content.URI)
		if label != "" && content.Kind != tool.Link {
			page.Line(ui.Muted(secrets.String(label)))
		}
		switch {
		case content.Binary():
			Binary(page, content, secrets.String(content.String()))
		case content.Kind == tool.Link:
			page.Line(ui.Code(secrets.String(content.String())))
		default:
			Body(page, secrets.String(content.Text))
		}
	}
	if structured := result.ExtraStructured(); structured != "" {
		page.Heading("Structured content")
		page.JSON(secrets.String(structured))
	}
	if page.Len() == 0 {
		page.Line(ui.Muted("The result is empty."))
	}
}

// Body adds text, which is laid out as JSON if that is what it is.
func Body(page *ui.Page, text string) {
	trimmed := strings.TrimSpace(text)
	startsLikeJSON := strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")
	if startsLikeJSON && jsontext.Depth(text) <= jsontext.MaxDepth && jsontext.Valid(text) {
		page.JSON(text)
	} else {
		page.Text(themes.Text, text)
	}
}
