package views

import (
	"patchbay/mcp/tool"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/markdown"
)

// Effect says in a word or two what a tool's annotations claim.
func Effect(definition tool.Definition) ui.Span {
	switch {
	case definition.ReadOnly:
		return ui.S(themes.OK, "read-only")
	case definition.Destructive:
		return ui.Error("destructive")
	default:
		return ui.Muted("may write")
	}
}

// ToolHeading adds a tool's name and what it costs.
func ToolHeading(page *ui.Page, definition tool.Definition) {
	name := ui.Line{ui.Strong(definition.Name)}
	cost := ui.Line{ui.Muted(ui.Tokens(definition.Tokens()) + " tokens")}
	page.Line(ui.Join(name, ui.Line{Effect(definition)}, cost)...)
}

// ToolBody adds a tool's description, parameters and schemas.
func ToolBody(page *ui.Page, definition tool.Definition) {
	markdown.Description(page, themes.Text, 0, definition.Description)
	schemaParams(page, definition.Schema)
	jsonSection(page, "Input schema", definition.Schema)
	jsonSection(page, "Output schema", definition.OutputSchema)
	jsonSection(page, "Annotations", definition.Annotations)
}

func jsonSection(page *ui.Page, heading, raw string) {
	if raw != "" {
		page.Heading(heading)
		page.JSON(raw)
	}
}
