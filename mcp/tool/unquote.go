package tool

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// UnquoteArguments parses each value that a model wrote as a string of JSON, at any depth. It does so only where
// the schema asks for that type and allows no string. All else keeps its order and its digits.
func UnquoteArguments(schema, arguments string) string {
	if !jsontext.Valid(arguments) || jsontext.Depth(arguments) > maxDepth {
		return arguments
	}
	root := gjson.Parse(schema)
	whole := place{root: root, schemas: []gjson.Result{root}}
	if unquoted, changed := whole.unquote(gjson.Parse(arguments)); changed {
		return unquoted
	}
	return arguments
}

// place is a position in the arguments, with every schema that may describe the value there.
type place struct {
	root    gjson.Result
	schemas []gjson.Result
	depth   int
}

// unquote returns a value as JSON, and reports whether it has changed.
func (p place) unquote(value gjson.Result) (string, bool) {
	switch {
	case len(p.schemas) == 0 || p.depth > maxDepth:
		return value.Raw, false
	case value.IsObject():
		return p.unquoteMembers(value)
	case value.IsArray():
		return p.unquoteElements(value)
	case value.Type == gjson.String && p.wantsParsed(value.Str):
		parsed, _ := p.unquote(gjson.Parse(jsontext.Compact(value.Str)))
		return parsed, true
	}
	return value.Raw, false
}

func (p place) unquoteMembers(object gjson.Result) (string, bool) {
	parts := p.parts()
	var rebuilt jsontext.Object
	anyChanged := false
	for key, member := range jsontext.Members(object) {
		raw, changed := p.within(memberSchemas(parts, key)).unquote(member)
		rebuilt.Set(key, raw)
		anyChanged = anyChanged || changed
	}
	if !anyChanged {
		return object.Raw, false
	}
	return rebuilt.String(), true
}

func (p place) unquoteElements(array gjson.Result) (string, bool) {
	parts := p.parts()
	var rebuilt []string
	anyChanged := false
	for i, element := range array.Array() {
		raw, changed := p.within(elementSchemas(parts, i)).unquote(element)
		rebuilt = append(rebuilt, raw)
		anyChanged = anyChanged || changed
	}
	if !anyChanged {
		return array.Raw, false
	}
	return "[" + strings.Join(rebuilt, ",") + "]", true
}

// within returns the place one level down. The schemas are bounded, since unions that refer to themselves multiply.
func (p place) within(schemas []gjson.Result) place {
	if len(schemas) > maxSchemaSteps {
		schemas = nil
	}
	return place{root: p.root, schemas: schemas, depth: p.depth + 1}
}

func (p place) parts() []schemaPart {
	var parts []schemaPart
	for _, schema := range p.schemas {
		parts = append(parts, partsOf(p.root, schema)...)
	}
	return parts
}

// wantsParsed reports whether a string holds JSON of a type that belongs here, where a string does not.
func (p place) wantsParsed(text string) bool {
	kinds := typesOfJSON(text)
	if kinds == nil {
		return false
	}
	fits := func(part schemaPart) bool { return slices.ContainsFunc(kinds, part.hasType) }
	wanted := false
	for _, schema := range p.schemas {
		parts := partsOf(p.root, schema)
		if mayTakeString(parts) {
			return false
		}
		wanted = wanted || slices.ContainsFunc(parts, fits)
	}
	return wanted && jsontext.Valid(text) && jsontext.Depth(text) <= maxDepth
}

// typesOfJSON names the schema types that text would have, if it is JSON and neither a string nor null.
func typesOfJSON(text string) []string {
	value := gjson.Parse(text)
	switch {
	case value.IsObject():
		return []string{"object"}
	case value.IsArray():
		return []string{"array"}
	case value.IsBool():
		return []string{"boolean"}
	case value.Type != gjson.Number:
		return nil
	case strings.ContainsAny(text, ".eE"):
		return []string{"number"}
	default:
		return []string{"number", "integer"}
	}
}

// mayTakeString is true wherever there is doubt, since a string that was meant as one must stay.
func mayTakeString(parts []schemaPart) bool {
	isBinding := func(part schemaPart) bool { return !part.isAlternative && part.isTyped() && !part.hasType("string") }
	if slices.ContainsFunc(parts, isBinding) {
		return false
	}
	if len(parts) == maxSchemaSteps || !slices.ContainsFunc(parts, schemaPart.isTyped) {
		return true
	}
	return slices.ContainsFunc(parts, func(part schemaPart) bool {
		takesAnything := part.isAlternative && !part.isTyped() && !part.isComposed()
		return takesAnything || part.hasType("string")
	})
}

func (s schemaPart) isTyped() bool { return s.keywords["type"].Exists() }

func (s schemaPart) hasType(kind string) bool {
	return slices.ContainsFunc(s.keywords["type"].Array(), func(name gjson.Result) bool { return name.Str == kind })
}

// isComposed reports whether other parts say what this one takes.
func (s schemaPart) isComposed() bool {
	hasBranches := s.keywords["allOf"].Exists() || s.keywords["anyOf"].Exists() || s.keywords["oneOf"].Exists()
	return hasBranches || strings.HasPrefix(s.keywords["$ref"].Str, "#")
}

// memberSchemas lists what the parts of an object's schema say of one key.
func memberSchemas(parts []schemaPart, key string) []gjson.Result {
	var schemas []gjson.Result
	for _, part := range parts {
		named := part.keywords["properties"].Get(gjson.Escape(key))
		others := part.keywords["additionalProperties"]
		switch {
		case named.Exists():
			schemas = append(schemas, named)
		case others.IsObject() && !part.keywords["patternProperties"].Exists():
			schemas = append(schemas, others)
		}
	}
	return schemas
}

// elementSchemas lists what the parts of an array's schema say of one position.
func elementSchemas(parts []schemaPart, index int) []gjson.Result {
	var schemas []gjson.Result
	for _, part := range parts {
		items := part.keywords["items"]
		tuple := tupleOf(part.keywords["prefixItems"], items)
		switch {
		case index < len(tuple):
			schemas = append(schemas, tuple[index])
		case items.IsObject():
			schemas = append(schemas, items)
		}
	}
	return schemas
}
