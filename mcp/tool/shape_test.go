package tool_test

import (
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/mcp/tool"
)

// requiring returns a schema whose one property, p, is required.
func requiring(property string) string {
	return `{"type": "object", "required": ["p"], "properties": {"p": ` + property + `}, "$defs": {
		"Cat": {"properties": {"kind": {"const": "cat"}, "lives": {"type": "integer"}}, "required": ["kind", "lives"]},
		"Dog": {"properties": {"kind": {"const": "dog"}}, "required": ["kind"]},
		"Pet": {"oneOf": [{"$ref": "#/$defs/Dog"}, {"$ref": "#/$defs/Cat"}]},
		"Tree": {"title": "Tree", "required": ["kids"],
			"properties": {"kids": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}}}
	}}`
}

func TestASkeletonHasWhatIsRequired(t *testing.T) {
	for property, want := range map[string]string{
		`{"type": "integer", "minimum": 3}`:                       `3`,
		`{"type": "string", "default": "a"}`:                      `"a"`,
		`{"anyOf": [{"type": "null"}, {"enum": ["x", "y"]}]}`:     `"x"`,
		`{"type": "array", "items": {"$ref": "#/$defs/Pet"}}`:     `[{"kind":"dog"}]`,
		`{"allOf": [{"$ref": "#/$defs/Cat"}, {"required": []}]}`:  `{"kind":"cat","lives":0}`,
		`{"$ref": "#/$defs/Tree"}`:                                `{"kids":[]}`,
		`{"$ref": "#"}`:                                           `{}`,
		`{"anyOf": [{"$ref": "#/properties/p"}, {"const": "a"}]}`: `""`,
	} {
		Equal(t, tool.Skeleton(requiring(property)), `{"p":`+want+`}`)
	}
	Equal(t, tool.Skeleton(`{"properties": {"on": {"type": "boolean"}}}`), `{"on":false}`)
}

func TestARequiredKeyOfAMapHasTheTypeOfItsValues(t *testing.T) {
	const numbers = `"type": "object", "required": ["a"], "additionalProperties": {"type": "number"}`
	for others, want := range map[string]string{
		`"title": "Marks"`:                               `0`,
		`"properties": {"a": {"type": "boolean"}}`:       `false`,
		`"patternProperties": {"a": {"type": "string"}}`: `""`,
	} {
		Equal(t, tool.Skeleton(requiring(`{`+numbers+`, `+others+`}`)), `{"p":{"a":`+want+`}}`)
	}
}

func TestAnErrorInAUnionSpeaksOfTheBranchThatWasMeant(t *testing.T) {
	schema := requiring(`{"anyOf": [{"type": "null"}, {"$ref": "#/$defs/Pet"}]}`)
	for value, want := range map[string]string{
		`{"kind": "cat"}`:               "p: missing property 'lives'",
		`{"kind": "cat", "lives": "9"}`: "p.lives: got string, want integer",
		`{"kind": "cow"}`:               "p.kind: value must be one of 'dog', 'cat'",
	} {
		Equal(t, tool.Validate(schema, `{"p": `+value+`}`).Error(), want)
	}
	either := requiring(`{"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}`)
	Equal(t, tool.Validate(either, `{"p": {}}`).Error(), "p: missing property 'a'; or p: missing property 'b'")
}

func TestAGeneratedTitleIsNoHelp(t *testing.T) {
	for property, want := range map[string]string{
		`{"title": "P"}`:                             "",
		`{"$ref": "#/$defs/Tree"}`:                   "",
		`{"title": "Price", "description": "In €."}`: "Price\nIn €.",
	} {
		Equal(t, tool.Params(requiring(property))[0].Help(), want)
		Equal(t, tool.ShapeOf(requiring(property)).Property("p").Help(), want)
	}
}
