package tool

import (
	"slices"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

// Properties lists the properties of an object: the required ones, the optional ones and the conditional ones, each in
// the server's order.
func (s *Shape) Properties() []*Shape {
	if s.properties != nil {
		return s.properties
	}
	var listed namedSchemas
	for _, part := range s.parts {
		for name, schema := range jsontext.Members(part.keywords["properties"]) {
			listed.add(name, schema)
		}
	}
	isRequired := map[string]bool{}
	for _, part := range s.parts {
		for _, name := range jsontext.Strings(part.keywords["required"]) {
			// A name may be required without being described.
			listed.add(name)
			isRequired[name] = true
		}
	}
	var required, optional []*Shape
	for _, name := range listed.names {
		schemas := listed.schemas[name]
		// Zod describes a record with fixed keys by requiring them, and gives their type as that of all other members.
		if len(schemas) == 0 && !s.keyword("patternProperties").Exists() {
			schemas = []gjson.Result{s.keyword("additionalProperties")}
		}
		property := s.document.shape(name, schemas...)
		property.Required = isRequired[name]
		if property.Required {
			required = append(required, property)
		} else if !slices.ContainsFunc(schemas, allowsNothing) {
			optional = append(optional, property)
		}
	}
	s.properties = slices.Concat(required, optional, s.conditionalProperties(listed))
	return s.properties
}

// conditionalProperties lists the properties that only a condition names. Each may be what any condition makes it, and
// the validator says which one applies.
func (s *Shape) conditionalProperties(listed namedSchemas) []*Shape {
	var possible namedSchemas
	parts := slices.Clone(s.parts)
	for i := 0; i < len(parts); i++ {
		if i >= len(s.parts) {
			possible.addPossible(parts[i].keywords)
		}
		for _, schema := range slices.Concat(conditionalSchemas(parts[i].keywords), parts[i].branches) {
			parts = s.document.gather(parts, jsontext.Fields(schema), "")
		}
	}
	var properties []*Shape
	for _, name := range possible.names {
		if listed.has(name) {
			continue
		}
		property := s.document.shape(name, anyOf(possible.schemas[name]))
		property.Conditional = true
		// A default would be sent even where its condition does not hold.
		property.Default = ""
		properties = append(properties, property)
	}
	return properties
}

// Property returns the property of that name, or nil.
func (s *Shape) Property(name string) *Shape {
	properties := s.Properties()
	at := slices.IndexFunc(properties, func(property *Shape) bool { return property.Name == name })
	if at < 0 {
		return nil
	}
	return properties[at]
}

// Entry returns the shape of the members whose names the person chooses. It is nil unless the object is a map, which
// is one that says that it takes other members, or that lists none and does not forbid them.
func (s *Shape) Entry() *Shape {
	if s.Kind != ObjectKind {
		return nil
	}
	if s.element != nil {
		return s.element
	}
	others := s.keyword("additionalProperties")
	patterns := jsontext.Fields(s.keyword("patternProperties"))
	switch {
	case len(patterns) == 1 && !others.IsObject():
		for _, schema := range patterns {
			s.element = s.document.shape("value", schema)
		}
	case len(patterns) > 0:
		s.element = s.document.shape("value")
	case others.IsObject(), others.Type == gjson.True, !others.Exists() && len(s.Properties()) == 0:
		s.element = s.document.shape("value", others)
	}
	return s.element
}

// tuple lists the schemas of an array's first elements, where each has its own.
func (s *Shape) tuple() []gjson.Result { return tupleOf(s.keyword("prefixItems"), s.keyword("items")) }

// Element returns the shape of an array's element at a position.
func (s *Shape) Element(position int) *Shape {
	if tuple := s.tuple(); position < len(tuple) {
		return s.document.shape("item", tuple[position])
	}
	if s.element == nil {
		var schemas []gjson.Result
		for _, part := range s.parts {
			if items := part.keywords["items"]; items.IsObject() {
				schemas = append(schemas, items)
			}
		}
		s.element = s.document.shape("item", schemas...)
	}
	return s.element
}

// maxFirstElements bounds the elements that an array starts with, whatever its schema asks for.
const maxFirstElements = 20

// FirstElements returns how many elements a new array starts with: as many as it needs, or one to show their shape.
func (s *Shape) FirstElements() int {
	wanted := max(int(s.keyword("minItems").Int()), len(s.tuple()), 1)
	if most := s.keyword("maxItems"); most.Exists() {
		wanted = min(wanted, int(most.Int()))
	}
	return min(wanted, maxFirstElements)
}

// IsTuple reports whether the shape of an array's elements depends on their position.
func (s *Shape) IsTuple() bool { return len(s.tuple()) > 0 }
