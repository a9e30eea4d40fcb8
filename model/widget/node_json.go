package widget

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/mcp/tool"
)

// json writes the node as far as it is filled in. Text that does not suit its type is written as a string, so that
// it is not lost. With skeletons, a required property that is missing gets a value to start from.
func (n *node) json(skeletons bool) string {
	switch {
	case n.presence == givenAsNull:
		return "null"
	case n.presence == leftOut:
		return n.shape.Skeleton()
	case n.is(tool.UnionKind):
		return n.body().json(skeletons)
	case n.is(tool.ChoiceKind):
		return n.shape.Choices[n.choice].Value
	case n.is(tool.ArrayKind):
		elements := make([]string, len(n.children))
		for i, child := range n.children {
			elements[i] = child.json(skeletons)
		}
		return "[" + strings.Join(elements, ",") + "]"
	case n.is(tool.ObjectKind):
		var object jsontext.Object
		for _, child := range n.children {
			if child.presence != leftOut || child.role == asEntry || skeletons && child.isRequired() {
				object.Set(child.name(), child.json(skeletons))
			}
		}
		return object.String()
	}
	value, err := n.encode(n.text)
	if err != nil {
		return jsontext.Quote(n.text)
	}
	return value
}

// encode turns typed text into JSON. Its error does not name the value.
func (n *node) encode(text string) (string, error) {
	if trimmed := strings.TrimSpace(text); n.is(tool.AnyKind) && jsontext.Valid(trimmed) {
		return trimmed, nil
	}
	return tool.Param{Types: n.shape.Types}.Encode(text)
}

// check says why the node's own field cannot be sent.
func (n *node) check() error {
	if n.presence == leftOut && n.isRequired() {
		return fmt.Errorf("%s is required", n.path())
	}
	if n.presence != given || !n.isText() {
		return nil
	}
	if _, err := n.encode(n.text); err != nil {
		return fmt.Errorf("%s%w", n.path(), err)
	}
	if n.role != asKey {
		return nil
	}
	entry := n.parent
	isNamesake := func(other *node) bool { return other != entry && other.name() == n.text }
	if slices.ContainsFunc(entry.parent.children, isNamesake) {
		return fmt.Errorf("%s is given twice", entry.path())
	}
	return nil
}

// tryFill shows a value if the node can hold it exactly, and otherwise changes nothing.
func (n *node) tryFill(value gjson.Result) bool {
	if !value.Exists() || jsontext.Depth(value.Raw) > jsontext.MaxDepth {
		return false
	}
	trial := n.clone(n.parent)
	if !trial.fill(value) {
		return false
	}
	return n.fill(value)
}

// fill shows a value, and reports whether the node holds it exactly.
func (n *node) fill(value gjson.Result) bool {
	if value.Type == gjson.Null && n.shape.Nullable {
		n.presence = givenAsNull
		return true
	}
	n.presence = given
	switch n.shape.Kind {
	case tool.ChoiceKind:
		n.choice = n.shape.ChoiceOf(value)
		return n.choice >= 0
	case tool.UnionKind:
		return n.fillUnion(value)
	case tool.ArrayKind:
		return value.IsArray() && n.fillArray(value)
	case tool.ObjectKind:
		return value.IsObject() && n.fillObject(value)
	default:
		return n.fillText(value)
	}
}

func (n *node) fillUnion(value gjson.Result) bool {
	nearest := n.shape.BranchesFor(value)
	if len(nearest) == 0 {
		return false
	}
	if !slices.Contains(nearest, n.choice) {
		n.choice = nearest[0]
	}
	return n.branch(n.choice).fill(value)
}

func (n *node) fillArray(array gjson.Result) bool {
	n.children = nil
	for i, element := range array.Array() {
		child := n.addChild(n.shape.Element(i), asElement)
		if !child.fill(element) {
			return false
		}
	}
	return true
}

func (n *node) fillObject(object gjson.Result) bool {
	properties := n.shape.Properties()
	if len(n.children) == 0 {
		for _, property := range properties {
			n.addChild(property, asProperty)
		}
	}
	n.children = n.children[:len(properties)]
	named := map[string]*node{}
	for _, child := range n.children {
		child.presence = leftOut
		child.text = ""
		named[child.name()] = child
	}
	for name, value := range jsontext.Members(object) {
		child := named[name]
		if child == nil && n.takesMore() && isTypable(name) {
			child = n.addChild(n.shape.Entry(), asEntry)
			child.key.presence = given
			child.key.text = name
		}
		if child == nil || child.presence != leftOut || !child.fill(value) {
			return false
		}
	}
	return true
}

func (n *node) fillText(value gjson.Result) bool {
	if value.Type == gjson.String && isTypable(value.Str) {
		n.text = value.Str
		encoded, err := n.encode(n.text)
		isStillWrong := err != nil && n.text != ""
		if isStillWrong || encoded == jsontext.Quote(n.text) {
			return true
		}
	}
	n.text = escapeUntypable(jsontext.Compact(value.Raw))
	encoded, err := n.encode(n.text)
	return err == nil && encoded == n.text
}

// isUntypable reports whether an input would drop a character, or take it for another.
func isUntypable(r rune) bool {
	isControl := unicode.IsControl(r) && r != '\n' && r != '\t'
	return isControl || r == utf8.RuneError || strings.ContainsRune(tabMark+breakMark, r)
}

func isTypable(text string) bool { return !strings.ContainsFunc(text, isUntypable) }

// escapeUntypable spells JSON so that it comes out of an input with the value that it had.
func escapeUntypable(raw string) string {
	var escaped strings.Builder
	for _, r := range raw {
		if r >= ' ' && isUntypable(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
