package views

import (
	"slices"
	"strings"

	"patchbay/mcp/tool"
	"patchbay/themes"
	"patchbay/ui"
	"patchbay/ui/markdown"
)

// The page is built at each key, and a few references can make a schema's tree as large as they like.
const (
	maxParamDepth   = 5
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
	root := tool.ShapeOf(schema)
	if root.Kind == tool.ObjectKind && len(root.Properties()) == 0 {
		return
	}
	page.Heading("Parameters")
	tree := paramTree{page: page}
	tree.addWithin(root, 0)
	if tree.isCut {
		page.Line(ui.Faint("… the input schema has the rest"))
	}
}

// paramTree writes shapes, each indented below the one that holds it.
type paramTree struct {
	page *ui.Page
	// open holds the shapes around the one that is being written.
	open   []*tool.Shape
	nested int
	isCut  bool
}

func (t *paramTree) line(depth int, spans ...ui.Span) {
	t.page.Hang(ui.Line{ui.Space(depth * paramIndent)}, spans...)
}

// takeRoom counts one more line at a depth, and reports whether it may be written. The top level always may.
func (t *paramTree) takeRoom(depth int) bool {
	if depth == 0 {
		return true
	}
	t.nested++
	fits := depth <= maxParamDepth && t.nested <= maxNestedParams
	t.isCut = t.isCut || !fits
	return fits
}

// addWithin writes what a shape holds: its values, its properties, its elements or its alternatives.
func (t *paramTree) addWithin(shape *tool.Shape, depth int) {
	if slices.ContainsFunc(t.open, shape.Repeats) {
		t.line(depth, ui.Faint("as above"))
		return
	}
	if len(t.open) > 2*maxParamDepth {
		t.isCut = true
		return
	}
	t.open = append(t.open, shape)
	switch shape.Kind {
	case tool.ChoiceKind:
		t.addValues(shape, depth)
	case tool.ObjectKind:
		t.addProperties(shape, depth)
	case tool.UnionKind:
		t.addBranches(shape, depth)
	case tool.ArrayKind:
		if !shape.IsTuple() {
			t.addWithin(shape.Element(0), depth)
		}
	default:
	}
	t.open = t.open[:len(t.open)-1]
}

func (t *paramTree) addValues(shape *tool.Shape, depth int) {
	if shape.IsTrueOrFalse() {
		return
	}
	values := shape.AllowedValues()
	var spans ui.Line
	for i, value := range values[:min(len(values), maxListedValues)] {
		if i > 0 {
			spans = append(spans, ui.Faint(" | "))
		}
		spans = append(spans, ui.S(themes.Number, ui.Brief(value)))
	}
	if more := len(values) - maxListedValues; more > 0 {
		spans = append(spans, ui.Muted(" and "+ui.Count(more, "other")))
	}
	lead := "one of "
	if len(values) == 1 {
		lead = "always "
	}
	t.page.Hang(ui.Line{ui.Space(depth * paramIndent), ui.Muted(lead)}, spans...)
}

func (t *paramTree) addProperties(shape *tool.Shape, depth int) {
	for _, property := range shape.Properties() {
		hasRoom := t.takeRoom(depth)
		if !hasRoom {
			return
		}
		line := paramLine(property.Param, typeName(property))
		if limits := property.Limits(); limits != nil {
			line = append(line, ui.Faint("  "+ui.Brief(strings.Join(limits, ", "))))
		}
		t.line(depth, line...)
		markdown.Description(t.page, themes.Muted, (depth+1)*paramIndent, property.Help())
		t.addWithin(property, depth+1)
	}
}

func typeName(shape *tool.Shape) string {
	if shape.Nullable && shape.TypeName() != "any" {
		return shape.TypeName() + " or null"
	}
	return shape.TypeName()
}

// addBranches leaves out the alternatives of which the union's type has said all, such as a plain string.
func (t *paramTree) addBranches(union *tool.Shape, depth int) {
	for i, branch := range union.Branches {
		if !hasDetail(branch) {
			continue
		}
		hasRoom := t.takeRoom(depth)
		if !hasRoom {
			return
		}
		t.line(depth, ui.Muted("as "), ui.Text(ui.Brief(union.BranchLabels()[i])))
		// A branch comes from the same definition as its union, and must not count as a repeat of that.
		t.open = t.open[:len(t.open)-1]
		t.addWithin(branch, depth+1)
		t.open = append(t.open, union)
	}
}

func hasDetail(shape *tool.Shape) bool {
	switch shape.Kind {
	case tool.ObjectKind:
		return len(shape.Properties()) > 0
	case tool.ChoiceKind:
		return !shape.Is("boolean")
	case tool.ArrayKind:
		element := shape.Element(0).Kind
		return element != tool.ScalarKind && element != tool.AnyKind
	default:
		return false
	}
}
