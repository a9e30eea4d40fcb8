package widget

import (
	"strings"

	"patchbay/mcp/tool"
	"patchbay/ui"
)

const (
	maxOutlineDepth  = 16
	maxOutlineNested = 1000
	// maxOutlineIndent keeps room for the text of a row that lies deep.
	maxOutlineIndent = 16
	maxListedChoices = 50
)

// factsOf lists what a schema demands of a value.
func factsOf(outline tool.Outline) []string {
	var facts, values []string
	for _, fact := range outline.Facts() {
		facts = append(facts, ui.Brief(fact))
	}
	for _, value := range outline.Values[:min(len(outline.Values), maxListedChoices)] {
		values = append(values, ui.Brief(string(value)))
	}
	if len(outline.Values) > maxListedChoices {
		values = append(values, "…")
	}
	if len(values) > 0 {
		facts = append(facts, strings.Join(values, " | "))
	}
	if outline.Recursive {
		facts = append(facts, "as above")
	}
	if outline.Truncated {
		facts = append(facts, "the tool's page has the rest")
	}
	return facts
}

// outlineOf returns a schema as an indented list, to be read beside raw JSON.
func outlineOf(root *tool.Shape) *ui.Page {
	page := &ui.Page{}
	addOutlines(page, root.Outlines(tool.OutlineLimits{Depth: maxOutlineDepth, Nested: maxOutlineNested}), "", 0)
	return page
}

// addOutlines puts mark before each name.
func addOutlines(page *ui.Page, outlines []tool.Outline, mark string, depth int) {
	indent := ui.Line{ui.Space(min(depth*indentStep, maxOutlineIndent))}
	for _, outline := range outlines {
		page.Hang(indent, ui.Code(mark+ui.Brief(outline.Name)), ui.Faint("  "+strings.Join(factsOf(outline), " · ")))
		addOutlines(page, outline.Fields, "", depth+1)
		addOutlines(page, outline.OneOf, "○ ", depth+1)
	}
}
