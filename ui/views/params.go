package views

import (
	"encoding/json"
	"strings"

	"patchbay/mcp/tool"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/markdown"
)

// The page is built at each key, and a few references can make a schema's tree as large as they like.
const (
	maxParamDepth   = 8
	maxNestedParams = 100
	maxListedValues = 50
	paramIndent     = 2
)

// Params adds a summary of a prompt's or a template's parameters.
func Params(page *ui.Page, params []tool.Param) {
	if len(params) > 0 {
		page.Heading("Parameters")
	}
	for _, param := range params {
		page.Line(paramLine(param, param.TypeName())...)
		markdown.Description(page, themes.Muted, paramIndent, param.Help())
	}
}

func paramLine(param tool.Param, typeName string) ui.Line {
	line := ui.Line{ui.Code(param.Name), ui.Muted("  " + typeName)}
	if param.Required {
		line = append(line, ui.Warn("  required"))
	}
	if param.Default != "" {
		line = append(line, ui.Muted("  default "+ui.Brief(param.Default)))
	}
	return line
}

// schemaParams adds a tool's parameters, with those that are nested in them.
func schemaParams(page *ui.Page, schema string) {
	params := tool.ShapeOf(schema).Outlines(tool.OutlineLimits{Depth: maxParamDepth, Nested: maxNestedParams})
	if len(params) > 0 {
		page.Heading("Parameters")
	}
	addParams(page, params, 0)
}

func indentTo(depth int) ui.Line { return ui.Line{ui.Space(depth * paramIndent)} }

func addParams(page *ui.Page, params []tool.Outline, depth int) {
	for _, param := range params {
		heading := tool.Param{Name: param.Name, Required: param.Required, Default: string(param.Default)}
		line := paramLine(heading, param.TypeName())
		if param.Conditional {
			line = append(line, ui.Muted("  conditional"))
		}
		page.Hang(indentTo(depth), withLimits(line, param.Limits)...)
		addWithin(page, param, depth+1)
	}
}

func withLimits(line ui.Line, limits []string) ui.Line {
	if len(limits) == 0 {
		return line
	}
	return append(line, ui.Faint("  "+ui.Brief(strings.Join(limits, ", "))))
}

// addWithin adds what stands below a parameter's name: its description, values, fields and alternatives.
func addWithin(page *ui.Page, param tool.Outline, depth int) {
	markdown.Description(page, themes.Muted, depth*paramIndent, param.Description)
	addValues(page, param.Values, depth)
	addParams(page, param.Fields, depth)
	for _, branch := range param.OneOf {
		// Of a plain string or the like, the union's type has said all.
		if branch.IsBare() {
			continue
		}
		line := ui.Line{ui.Muted("as "), ui.Text(ui.Brief(branch.Name))}
		page.Hang(indentTo(depth), withLimits(line, branch.Limits)...)
		addWithin(page, branch, depth+1)
	}
	if param.Recursive {
		page.Hang(indentTo(depth), ui.Faint("as above"))
	}
	if param.Truncated {
		page.Hang(indentTo(depth), ui.Faint("… the input schema has the rest"))
	}
}

func addValues(page *ui.Page, values []json.RawMessage, depth int) {
	if len(values) == 0 {
		return
	}
	var spans ui.Line
	for i, value := range values[:min(len(values), maxListedValues)] {
		if i > 0 {
			spans = append(spans, ui.Faint(" | "))
		}
		typed := tool.Choice{Value: string(value)}.Text()
		spans = append(spans, ui.S(themes.Number, ui.Brief(typed)))
	}
	if more := len(values) - maxListedValues; more > 0 {
		spans = append(spans, ui.Muted(" and "+ui.Count(more, "other")))
	}
	lead := "one of "
	if len(values) == 1 {
		lead = "always "
	}
	page.Hang(append(indentTo(depth), ui.Muted(lead)), spans...)
}
