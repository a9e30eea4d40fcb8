package tool

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// ShapeKind says how a person gives a value.
type ShapeKind int

// The kinds of shapes.
const (
	// AnyKind is a value of which the schema names no type.
	AnyKind ShapeKind = iota
	// ScalarKind is a string or a number.
	ScalarKind
	// ChoiceKind is one of a list of values. A boolean is one too.
	ChoiceKind
	ObjectKind
	ArrayKind
	// UnionKind has the shape of one of its branches.
	UnionKind
)

// Shape is the schema of one value, with its $ref and allOf resolved. What lies within the value is resolved only
// when it is asked for, since a schema may refer to itself. A Shape is not safe for concurrent use.
type Shape struct {
	// Param describes the value. Its Types leave out null, and it has no Items.
	Param
	Kind     ShapeKind
	Nullable bool
	// Conditional means that the property matters only in some cases, as one that an "if" brings in does.
	Conditional bool
	// Branches holds the alternatives of a union, of which none is a union or null.
	Branches []*Shape

	document *schemaDocument
	// parts are the schemas that the value must all fit.
	parts []shapePart
	// route holds the branch that was taken in each anyOf or oneOf on the way to this shape.
	route []int
	// tag is the property that tells a branch from the others of its union, if there is one.
	tag        string
	labels     []string
	properties []*Shape
	element    *Shape
}

// shapePart is one schema object.
type shapePart struct {
	keywords map[string]gjson.Result
	// reference is the $ref that led to the part, if one did.
	reference string
	// branches is the part's anyOf or oneOf, until one of them is taken.
	branches []gjson.Result
}

// schemaDocument is a whole schema, with the targets of the references that were followed so far.
type schemaDocument struct {
	root    gjson.Result
	targets map[string]map[string]gjson.Result
}

// ShapeOf returns the shape of a tool's arguments, which is an object or a union of objects.
func ShapeOf(schema string) *Shape {
	document := &schemaDocument{root: gjson.Parse(schema), targets: map[string]map[string]gjson.Result{}}
	parts := document.gather(nil, document.target("#"), "#")
	parts = document.gather(parts, jsontext.Fields(gjson.Parse(`{"type": "object"}`)), "")
	shape := document.resolve("arguments", parts, new(maxUnionSteps))
	isAnother := func(branch *Shape) bool { return branch.Kind != ObjectKind }
	if shape.Kind != UnionKind || slices.ContainsFunc(shape.Branches, isAnother) {
		shape.Kind = ObjectKind
		shape.Branches = nil
	}
	shape.Required = true
	shape.Nullable = false
	return shape
}

func (d *schemaDocument) target(reference string) map[string]gjson.Result {
	keywords, known := d.targets[reference]
	if known {
		return keywords
	}
	keywords = jsontext.Fields(Referenced(d.root, reference))
	d.targets[reference] = keywords
	return keywords
}

// gather adds a schema to parts, with those that its $ref and allOf bring in.
func (d *schemaDocument) gather(parts []shapePart, keywords map[string]gjson.Result, reference string) []shapePart {
	isSame := func(part shapePart) bool { return reference != "" && part.reference == reference }
	if len(parts) >= maxSchemaSteps || slices.ContainsFunc(parts, isSame) {
		return parts
	}
	branches := jsontext.Elements(keywords["anyOf"])
	if branches == nil {
		branches = jsontext.Elements(keywords["oneOf"])
	}
	parts = append(parts, shapePart{keywords: keywords, reference: reference, branches: branches})
	if next := keywords["$ref"].Str; next != "" {
		parts = d.gather(parts, d.target(next), next)
	}
	for _, schema := range jsontext.Elements(keywords["allOf"]) {
		parts = d.gather(parts, jsontext.Fields(schema), "")
	}
	return parts
}

// shape returns the shape of a value that must fit all of schemas.
func (d *schemaDocument) shape(name string, schemas ...gjson.Result) *Shape {
	var parts []shapePart
	for _, schema := range schemas {
		parts = d.gather(parts, jsontext.Fields(schema), "")
	}
	shape := d.resolve(name, parts, new(maxUnionSteps))
	if len(shape.Choices) == 1 {
		// The title beside a lone const names the property, and not its value.
		shape.Choices[0].Label = shape.Choices[0].Text()
	}
	return shape
}

// resolve merges parts. Each branch of a union uses up one of steps.
func (d *schemaDocument) resolve(name string, parts []shapePart, steps *int) *Shape {
	shape := &Shape{Param: Param{Name: name}, document: d, parts: parts}
	for _, part := range parts {
		shape.Title = cmp.Or(shape.Title, writtenTitle(part.keywords, name, part.reference))
		shape.Description = cmp.Or(shape.Description, part.keywords["description"].Str)
		shape.Default = cmp.Or(shape.Default, part.keywords["default"].Raw)
		shape.Choices = narrower(shape.Choices, choicesOf(part.keywords))
		var types []string
		for _, kind := range part.keywords["type"].Array() {
			types = append(types, kind.Str)
		}
		shape.Types = narrower(shape.Types, types)
	}
	shape.takeOutNull()
	if at := slices.IndexFunc(parts, shapePart.isUnion); at >= 0 {
		return shape.unite(shape.branchesOf(at, steps))
	}
	if len(shape.Types) > 1 && len(shape.Choices) == 0 {
		return shape.unite(shape.branchForEachType())
	}
	shape.chooseKind()
	return shape
}

// narrower returns the shorter of two lists of what is allowed. An empty list allows everything.
func narrower[T any](first, second []T) []T {
	if len(first) == 0 || len(second) > 0 && len(second) < len(first) {
		return second
	}
	return first
}

func (s *Shape) takeOutNull() {
	isNull := func(choice Choice) bool { return choice.Value == "null" }
	s.Nullable = slices.Contains(s.Types, "null")
	if len(s.Choices) > 0 {
		s.Nullable = slices.ContainsFunc(s.Choices, isNull)
	}
	s.Choices = slices.DeleteFunc(s.Choices, isNull)
	s.Types = slices.DeleteFunc(s.Types, func(kind string) bool { return kind == "null" })
}

func (s *Shape) chooseKind() {
	isUntyped := len(s.Types) == 0
	switch {
	case len(s.Choices) > 0:
		s.Kind = ChoiceKind
	case s.Is("boolean"):
		s.Kind = ChoiceKind
		s.Choices = []Choice{{Value: "true", Label: "true"}, {Value: "false", Label: "false"}}
	case s.Is("object"), isUntyped && s.keyword("properties").IsObject():
		s.Kind = ObjectKind
		s.Types = []string{"object"}
	case s.Is("array"), isUntyped && s.keyword("items").IsObject():
		s.Kind = ArrayKind
		s.Types = []string{"array"}
	case s.Is("string"), s.Is("integer"), s.Is("number"):
		s.Kind = ScalarKind
	}
}

// IsTrueOrFalse reports whether the shape is a boolean that is not fixed to one value.
func (s *Shape) IsTrueOrFalse() bool { return s.Is("boolean") && len(s.Choices) > 1 }

// keyword returns a keyword of the first part that has it.
func (s *Shape) keyword(name string) gjson.Result {
	for _, part := range s.parts {
		if value, ok := part.keywords[name]; ok {
			return value
		}
	}
	return gjson.Result{}
}

// Repeats reports whether both shapes come from one definition. If one lies within the other, there is no end to them.
func (s *Shape) Repeats(other *Shape) bool {
	for _, part := range s.parts {
		isSame := func(theirs shapePart) bool { return theirs.reference == part.reference }
		if part.reference != "" {
			return slices.ContainsFunc(other.parts, isSame)
		}
	}
	return false
}
