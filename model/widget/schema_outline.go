package widget

import (
	"slices"
	"strings"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
	"patchbay/ui"
)

const (
	// maxOutlineRows bounds an outline, since a short schema can describe a vast value.
	maxOutlineRows = 1000
	// maxOutlineIndent keeps room for the text of a row that lies deep.
	maxOutlineIndent = 16
	maxListedChoices = 50
)

// shapeFacts lists what a schema demands of a value.
func shapeFacts(shape *tool.Shape, required bool) []string {
	facts := []string{shape.TypeName()}
	if shape.Nullable {
		facts[0] = shape.TypeName() + " or null"
	}
	if required {
		facts = append(facts, "required")
	}
	if shape.Kind == tool.ChoiceKind && !shape.Is("boolean") {
		var values []string
		for _, choice := range shape.Choices[:min(len(shape.Choices), maxListedChoices)] {
			values = append(values, ui.Brief(choice.Value))
		}
		if len(shape.Choices) > maxListedChoices {
			values = append(values, "…")
		}
		facts = append(facts, strings.Join(values, " | "))
	}
	for _, limit := range shape.Limits() {
		facts = append(facts, ui.Brief(limit))
	}
	if shape.Default != "" && shape.Default != "null" {
		facts = append(facts, "default "+ui.Brief(jsontext.Compact(shape.Default)))
	}
	return facts
}

// outline is a schema as an indented list, to be read beside raw JSON.
type outline struct {
	page *ui.Page
}

func outlineOf(root *tool.Shape) *ui.Page {
	o := outline{page: &ui.Page{}}
	o.addWithin(root, nil)
	return o.page
}

func (o outline) add(label string, shape *tool.Shape, around []*tool.Shape) {
	if o.page.Len() > maxOutlineRows {
		return
	}
	indent := ui.Line{ui.Space(min((len(around)-1)*indentStep, maxOutlineIndent))}
	if o.page.Len() == maxOutlineRows {
		o.page.Hang(indent, ui.Faint("… The tool's page has the whole schema."))
		return
	}
	facts := shapeFacts(shape, shape.Required)
	repeats := slices.ContainsFunc(around, shape.Repeats)
	if repeats {
		facts = append(facts, "as above")
	}
	o.page.Hang(indent, ui.Code(ui.Brief(label)), ui.Faint("  "+strings.Join(facts, " · ")))
	if !repeats {
		o.addWithin(shape, around)
	}
}

func (o outline) addWithin(shape *tool.Shape, around []*tool.Shape) {
	around = append(slices.Clip(around), shape)
	switch shape.Kind {
	case tool.UnionKind:
		for i, label := range shape.BranchLabels() {
			o.add("○ "+label, shape.Branches[i], around)
		}
	case tool.ObjectKind:
		for _, property := range shape.Properties() {
			o.add(property.Name, property, around)
		}
		if entry := shape.Entry(); entry != nil && entry.Kind != tool.AnyKind {
			o.add(asPlaceholder("any key"), entry, around)
		}
	case tool.ArrayKind:
		if shape.IsTuple() {
			for i := range shape.FirstElements() {
				o.add(asPlaceholder("next item"), shape.Element(i), around)
			}
		} else if element := shape.Element(0); element.Kind != tool.AnyKind {
			o.add(asPlaceholder("each item"), element, around)
		}
	}
}
