package views

import (
	"strings"

	"patchbay/mcp/tool"
	"patchbay/themes"
	"patchbay/ui"
)

// Effect is what a tool's annotations claim, in a word or two.
func Effect(definition tool.Definition) ui.Span {
	switch {
	case definition.ReadOnly:
		return ui.S(themes.OK, "read-only")
	case definition.Destructive:
		return ui.S(themes.Error, "destructive")
	}
	return ui.Muted("may write")
}

// ToolHeading adds a tool's name and what it costs.
func ToolHeading(page *ui.Page, definition tool.Definition) {
	page.Line(ui.Join(ui.Line{ui.Strong(definition.Name)}, ui.Line{Effect(definition)}, ui.Line{ui.Muted(ui.Tokens(definition.Tokens()) + " tokens")})...)
}

// ToolBody adds a tool's description, parameters and schemas.
func ToolBody(page *ui.Page, definition tool.Definition) {
	page.Text(themes.Text, strings.TrimSpace(definition.Description))
	Params(page, tool.Params(definition.Schema))
	for _, part := range [][2]string{{"Input schema", definition.Schema}, {"Output schema", definition.OutputSchema}, {"Annotations", definition.Annotations}} {
		if part[1] != "" {
			page.Heading(part[0])
			page.JSON(part[1])
		}
	}
}

// Params adds a summary of parameters.
func Params(page *ui.Page, params []tool.Param) {
	if len(params) > 0 {
		page.Heading("Parameters")
	}
	for _, param := range params {
		line := ui.Line{ui.S(themes.Code, param.Name), ui.Muted("  " + param.TypeName())}
		if param.Required {
			line = append(line, ui.S(themes.Warn, "  required"))
		}
		if param.Default != "" {
			line = append(line, ui.Muted("  default "+ui.Brief(param.Default)))
		}
		page.Line(line...)
		if param.Description != "" {
			page.Hang(ui.Line{ui.Space(2)}, ui.Muted(param.Description))
		}
	}
}
